package io.fenceline.core.debt;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.failover.FailoverSteps;
import io.fenceline.driver.FenceState;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.FenceEscalation;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Notices a non-owner that is no longer fenced, for example because someone promoted it by hand.
 * This is called drift. The rule records it, and then follows {@code on_drift}: it only alerts,
 * demotes the workload, or fences the site by any level.
 */
public final class DriftRule implements Rule {
  /**
   * Waited after reconnecting to the store. A reading that was recorded at the moment of
   * reconnecting would count as older than the outage, and be asked for again.
   */
  private static final Duration REREAD_DELAY = Duration.ofMillis(100);

  @Override
  public void apply(Draft draft) {
    Operation operation = draft.state().operation();
    boolean promoting = draft.state().phase() == Phase.PROMOTING && operation != null;
    if (!draft.state().phase().isSettled() && !promoting) {
      return;
    }
    // During a promotion on_drift does not apply: a failover fences every other site, and an
    // adoption fences none.
    boolean shouldFence =
        promoting
            ? FailoverSteps.of(requireNonNull(operation)).fencesAnySite()
            : draft.plan().fencing().onDrift() == Fencing.OnDrift.FENCE;
    boolean shouldDemote =
        draft.plan().fencing().onDrift() == Fencing.OnDrift.DEMOTE
            && draft.state().phase() == Phase.ACTIVE
            && operation == null;
    for (SiteEvidence site : draft.nonOwners()) {
      if (site.owesFence()
          || site.state().preparing() != null
          || draft.state().isDestination(site.name())) {
        continue;
      }
      Tick since = site.exposure().driftSince();
      if (since == null && site.verdict().state() == FenceState.NOT_FENCED) {
        new Ledger(draft).markDrift(site.name(), true);
        draft.note(
            null,
            HistoryEntry.Event.DRIFT,
            site.name(),
            site.name() + " is not fenced although it is not the owner",
            site.describe(site.site().requiredFences()));
      } else if (since != null && shouldFence) {
        FenceEscalation.of(site.site(), since).run(draft, site);
      } else if (since != null
          && shouldDemote
          && mayDemote(draft, site, since)
          && awaitOwnerReading(draft, since)) {
        FenceEscalation.of(site.site(), since)
            .within(site.site().workloadLevel().stream().toList())
            .run(draft, site);
      } else if (since == null && shouldDemote) {
        rereadOnceOwnerServes(draft, site);
      }
    }
  }

  /**
   * A second writer is demoted only if the owner is known to hold the real data: the site was a
   * standby at some moment, and the owner has served ever since. If the owner was down or cut off
   * in between, someone may have promoted this site for a reason.
   */
  private static boolean mayDemote(PlanContext context, SiteEvidence site, Tick drifted) {
    SiteEvidence owner = context.owner().orElseThrow();
    List<Target> workloads = site.site().workloads();
    boolean secondWriter =
        site.workloadIsActive()
            || workloads.stream()
                .anyMatch(
                    target -> site.of(target).attemptSince(Action.FENCE, drifted).isPresent());
    return secondWriter
        && site.site().workloadLevel().isPresent()
        && servingSince(owner)
            .filter(
                since ->
                    workloads.stream()
                        .allMatch(target -> wasFencedSince(context, site.of(target), since)))
            .isPresent();
  }

  /** Asks for a reading of the owner that is newer than the drift. Returns true once it is in. */
  private static boolean awaitOwnerReading(Draft draft, Tick drifted) {
    SiteEvidence owner = draft.owner().orElseThrow();
    return draft.awaitReadings(owner, owner.site().workloads(), drifted);
  }

  /**
   * A routine check that finds nothing new is not recorded. So each time the owner starts serving,
   * and after each outage of the store, the standbys are read once more, to have on record that
   * they were still fenced then.
   */
  private static void rereadOnceOwnerServes(Draft draft, SiteEvidence site) {
    Tick since = servingSince(draft.owner().orElseThrow()).orElse(null);
    for (Target workload : site.site().workloads()) {
      if (since != null
          && site.of(workload).reads(FenceState.FENCED)
          && !wasFencedSince(draft, site.of(workload), since)
          && draft.hasReached(draft.facts().storeConnectedFor(), REREAD_DELAY)) {
        draft.updateTarget(site.name(), workload.name(), TargetState::outdated);
      }
    }
  }

  /**
   * Whether a workload has read as fenced since a tick. A reading from before an outage of the
   * store does not count, because the owner may have stopped and restarted unrecorded during the
   * outage.
   */
  private static boolean wasFencedSince(PlanContext context, TargetState workload, Tick since) {
    Tick lastFenced = workload.lastFenced();
    return lastFenced != null && lastFenced.isAtLeast(since) && !context.predatesOutage(lastFenced);
  }

  /** The tick from which all of the owner's workloads have read as running. */
  private static Optional<Tick> servingSince(SiteEvidence owner) {
    List<Target> workloads = owner.site().workloads();
    return workloads.stream().allMatch(target -> owner.of(target).reads(FenceState.NOT_FENCED))
        ? workloads.stream()
            .map(target -> requireNonNull(owner.of(target).evidence()).since())
            .reduce(Tick::max)
        : Optional.empty();
  }
}
