package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Verdict;
import io.fenceline.core.judge.Disarming;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.HistoryEntry.Event;
import io.fenceline.core.state.Phase;
import io.fenceline.driver.FenceState;
import java.util.List;

/** Turns verdicts into who may be active, and has voided proofs read again. */
final class ExposureRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.nonOwners()) {
      rereadVoided(draft, site);
      new Ledger(draft).settle(site);
    }
    if (draft.state().phase().isSettled()) {
      draft.owner().ifPresent(owner -> watchOwner(draft, owner));
    }
  }

  private static void rereadVoided(Draft draft, SiteEvidence site) {
    List<Target> fenced =
        site.site().provers().stream()
            .filter(target -> site.of(target).reads(FenceState.FENCED) && !site.isChanging(target))
            .toList();
    if (!site.isBeingUnfenced()) {
      draft.refresh(site, fenced, site.exposure().proofFloor());
    }
  }

  // A transient fence, such as a reboot, leaves the lease alone: the workload may come back by
  // itself.
  private static void watchOwner(Draft draft, SiteEvidence owner) {
    // A grant voids them too, and in an observed plan no promotion reads them again.
    rereadVoided(draft, owner);
    owner.doubtedProbe().ifPresent(probe -> draft.want(owner, probe, Action.CHECK));
    Verdict verdict = owner.verdict();
    boolean stopped = draft.state().phase() == Phase.STOPPED;
    boolean running =
        verdict.state() == FenceState.NOT_FENCED
            && (owner.workloadIsActive() || owner.site().workloads().isEmpty());
    boolean selfFenced =
        Disarming.record(draft)
            .filter(arming -> arming.stage() == Arming.Stage.SELF_FENCED)
            .isPresent();
    boolean shut =
        selfFenced
            && owner.site().fences().stream()
                .anyMatch(target -> owner.of(target).reads(FenceState.FENCED));
    if (stopped ? running && !shut : verdict.durable() || shut) {
      new Ledger(draft).setStopped(!stopped);
      draft.note(
          null,
          stopped ? Event.RUNNING : Event.STOPPED,
          owner.name(),
          "the owner " + owner.name() + (stopped ? " is running again" : " is fenced"),
          owner.describe(owner.site().provers()));
    }
  }
}
