package io.fenceline.core.failover;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.Rule;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.model.command.Origin;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.AutomationState;
import io.fenceline.model.state.Consent;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.List;

/**
 * Under automatic failover, promotes a stopped owner again once its node is back, if nobody took
 * over.
 */
public final class ResumeOwnerRule implements Rule {
  @Override
  public void apply(Draft draft) {
    PlanState state = draft.state();
    SiteEvidence owner = draft.owner().orElse(null);
    if (owner == null
        || state.phase() != Phase.STOPPED
        || state.operation() != null
        || !draft.plan().failover().automatic()
        || draft.plan().observesOnly()
        || state.automation().pause() != null
        || !draft.isLive(owner.site().node())
        || draft.nonOwners().stream().anyMatch(SiteEvidence::workloadIsActive)) {
      return;
    }
    // A workload that stopped for any other reason may do so again, so a standby is tried first.
    AutomationState.Detection detection = state.automation().detection();
    boolean selfFenced =
        draft
            .currentArming()
            .filter(arming -> arming.stage() == ArmingRecord.Stage.SELF_FENCED)
            .isPresent();
    if ((selfFenced || (detection != null && !detection.obstacles().isEmpty()))
        && isHarmless(draft, owner)) {
      Origin origin =
          draft.ownOrigin(
              Origin.AUTOMATIC_PREFIX,
              owner.name() + " is stopped, its node is back, and nobody took over");
      draft.setOperation(
          Operation.begin(origin, Operation.Kind.RETURN, owner.name(), Consent.NONE, draft.now()));
      draft.note(
          origin, HistoryEntry.Event.STARTED, owner.name(), "promoting " + owner.name() + " again");
    }
  }

  /**
   * Whether it would go through without blocking, and without cutting down a site that someone is
   * working on.
   */
  private static boolean isHarmless(Draft draft, SiteEvidence owner) {
    OwnerChange change = new OwnerChange(Operation.Kind.RETURN, owner.name(), owner.name());
    return Eligibility.blockers(draft, change, List.of()).isEmpty()
        && draft.nonOwners().stream().noneMatch(site -> site.state().preparing() != null);
  }
}
