package io.fenceline.kernel;

import io.fenceline.driver.FenceState;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Phase;
import java.util.List;

/**
 * Keeps each site's {@code Exposure} in line with its readings: which non-owners may be active, and
 * whether the owner is running or stopped. It also asks for a new reading wherever an old one has
 * stopped counting as proof.
 */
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

  /**
   * Moves the plan between ACTIVE and STOPPED. Only a durable fence stops it: after a transient
   * one, such as a reboot, the workload may come back by itself and still needs its lease.
   */
  private static void watchOwner(Draft draft, SiteEvidence owner) {
    // A grant voids the owner's proofs too. In observe mode, no promotion reads them again.
    rereadVoided(draft, owner);
    owner.probeWithStaleFailure().ifPresent(probe -> draft.want(owner, probe, Action.CHECK));
    FenceVerdict verdict = owner.verdict();
    boolean stopped = draft.state().phase() == Phase.STOPPED;
    boolean running =
        verdict.state() == FenceState.NOT_FENCED
            && (owner.workloadIsActive() || owner.site().workloads().isEmpty());
    boolean selfFenced =
        draft
            .currentArming()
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
