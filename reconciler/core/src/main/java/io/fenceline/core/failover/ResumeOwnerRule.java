package io.fenceline.core.failover;

import io.fenceline.kernel.Draft;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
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
 * Starts a stopped owner again, in a plan with automatic failover. This happens once the owner's
 * node sends heartbeats and no other site has taken over, typically after a self-fence during an
 * outage of the store.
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
    // If it was not a self-fence that stopped the workload, it may well stop again. It is then
    // restarted only after automatic failover has found no standby to go to.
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
              owner.name() + " is stopped, its node is back, and no other site took over");
      draft.setOperation(
          Operation.begin(origin, Operation.Kind.RETURN, owner.name(), Consent.NONE, draft.now()));
      draft.note(
          origin, HistoryEntry.Event.STARTED, owner.name(), "promoting " + owner.name() + " again");
    }
  }

  /** The return fences every other site, so it must not run while someone prepares one. */
  private static boolean isHarmless(PlanContext context, SiteEvidence owner) {
    OwnerChange change = new OwnerChange(Operation.Kind.RETURN, owner.name(), owner.name());
    return Eligibility.blockers(context, change, List.of()).isEmpty()
        && context.nonOwners().stream().noneMatch(site -> site.state().preparing() != null);
  }
}
