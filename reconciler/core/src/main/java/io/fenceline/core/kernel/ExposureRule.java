package io.fenceline.core.kernel;

import io.fenceline.core.selffence.Disarming;
import io.fenceline.driver.FenceState;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Phase;
import java.util.List;

/** Turns verdicts into who may be active, and has voided proofs read again. */
public final class ExposureRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.nonOwners()) {
      rereadVoided(draft, site);
      new Ledger(draft).applyVerdict(site);
    }
    if (draft.state().phase().isSettled()) {
      draft.owner().ifPresent(owner -> watchOwner(draft, owner));
    }
  }

  private static void rereadVoided(Draft draft, SiteEvidence site) {
    List<Target> fenced =
        site.site().requiredFences().stream()
            .filter(target -> site.of(target).reads(FenceState.FENCED) && !site.isChanging(target))
            .toList();
    if (!site.isBeingUnfenced()) {
      draft.awaitReadings(site, fenced, site.exposure().proofFloor());
    }
  }

  // A transient fence, such as a reboot, leaves the lease alone: the workload may come back by
  // itself.
  private static void watchOwner(Draft draft, SiteEvidence owner) {
    // A grant voids them too, and in an observed plan no promotion reads them again.
    rereadVoided(draft, owner);
    owner.probeWithStaleFailure().ifPresent(probe -> draft.want(owner, probe, Action.CHECK));
    FenceVerdict verdict = owner.verdict();
    boolean stopped = draft.state().phase() == Phase.STOPPED;
    boolean running =
        verdict.state() == FenceState.NOT_FENCED
            && (owner.workloadIsActive() || owner.site().workloads().isEmpty());
    boolean selfFenced =
        Disarming.currentArming(draft)
            .filter(arming -> arming.stage() == ArmingRecord.Stage.SELF_FENCED)
            .isPresent();
    boolean closedBySelfFence =
        selfFenced
            && owner.site().fences().stream()
                .anyMatch(target -> owner.of(target).reads(FenceState.FENCED));
    if (stopped ? running && !closedBySelfFence : verdict.durable() || closedBySelfFence) {
      new Ledger(draft).setStopped(!stopped);
      draft.note(
          null,
          stopped ? Event.RUNNING : Event.STOPPED,
          owner.name(),
          "the owner " + owner.name() + (stopped ? " is running again" : " is fenced"),
          owner.describe(owner.site().requiredFences()));
    }
  }
}
