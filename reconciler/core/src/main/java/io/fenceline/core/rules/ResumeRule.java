package io.fenceline.core.rules;

import io.fenceline.core.command.Origin;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.judge.Course;
import io.fenceline.core.judge.Disarming;
import io.fenceline.core.judge.Eligibility;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.Automation;
import io.fenceline.core.state.Consent;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import java.util.List;

/**
 * Under automatic failover, promotes a stopped owner again once its node is back, if nobody took
 * over.
 */
final class ResumeRule implements Rule {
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
    Automation.Detection detection = state.automation().detection();
    boolean selfFenced =
        Disarming.record(draft)
            .filter(arming -> arming.stage() == Arming.Stage.SELF_FENCED)
            .isPresent();
    if ((selfFenced || (detection != null && !detection.obstacles().isEmpty()))
        && isHarmless(draft, owner)) {
      Origin origin =
          draft.ownOrigin(
              Origin.AUTOMATIC,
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
    Course course = new Course(Operation.Kind.RETURN, owner.name(), owner.name());
    return Eligibility.blockers(draft, course, List.of()).isEmpty()
        && draft.nonOwners().stream().noneMatch(site -> site.state().preparing() != null);
  }
}
