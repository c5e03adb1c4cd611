package io.fenceline.core.kernel;

import io.fenceline.core.failover.Eligibility;
import io.fenceline.core.failover.OwnerChange;
import io.fenceline.core.failover.StandbyReads;
import io.fenceline.driver.Ability;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PendingPreflight;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.List;

/** Takes the fresh readings that an answer rests on. It changes no device. */
public final class Preflight {
  /** A device that takes longer is taken to have said nothing. */
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(3);

  /**
   * For a standby that is being pointed at a new owner or asked for its way back, and for a
   * workload that may be a frozen plan's true owner.
   */
  private static final Duration SLOW_READ_TIMEOUT = Duration.ofSeconds(10);

  private final Draft draft;
  private final Tick since;

  public Preflight(Draft draft, OperationId request) {
    PendingPreflight pending = draft.state().inquiry();
    PendingPreflight current =
        pending != null
                && pending.request().equals(request)
                && !draft.predatesOutage(pending.began())
            ? pending
            : new PendingPreflight(request, draft.now());
    draft.update(state -> state.withInquiry(current));
    this.draft = draft;
    this.since = current.began();
  }

  public Tick since() {
    return since;
  }

  /** True once a failover can be judged. */
  public boolean isReadyFor(Command.Failover failover) {
    OwnerChange change = OwnerChange.of(draft.state(), failover);
    SiteEvidence destination = draft.at(failover.to());
    boolean gated = change.kind().promotesStandby() && !Eligibility.amends(draft.state(), failover);
    if (gated && isBeingRepointed(destination) && !draft.timedOut(since, SLOW_READ_TIMEOUT)) {
      return false;
    }
    boolean complete = !gated || readiness(destination);
    if (!Eligibility.amends(draft.state(), failover)
        && change.source(draft).isPresent()
        && !failover.planned()) {
      complete &= StandbyReads.lastInStep(draft, destination, since);
      complete &= StandbyReads.progress(draft, since);
    }
    for (SiteName attested : failover.attested()) {
      complete &=
          draft.awaitReadings(draft.at(attested), draft.plan().site(attested).workloads(), since);
      complete &= !attested.equals(change.from()) || draft.awaitProbe(draft.at(attested), since);
    }
    if (failover.dryRun() || failover.planned()) {
      complete &= draft.awaitReadings(destination, destination.fencesToRelease(), since);
      for (SiteEvidence site : change.sitesToFence(draft)) {
        complete &=
            site.isDecommissioned()
                || draft.awaitReadings(
                    site,
                    change.levels(site.site()).stream()
                        .flatMap(level -> level.targets().stream())
                        .toList(),
                    since);
      }
    }
    if (failover.dryRun()) {
      complete &= draft.awaitReadings(destination, destination.site().shields(), since);
    }
    return complete || draft.timedOut(since.max(lastRepointed(destination)), READ_TIMEOUT);
  }

  /** True once a site's workloads and probe have answered, or have had the time to. */
  public boolean hasAsked(SiteEvidence site) {
    return draft.awaitReadings(site, StandbyReadiness.livenessTargets(site.site()), since)
        || draft.timedOut(since, READ_TIMEOUT);
  }

  /** True once every site has said whether it is running. */
  public boolean isReadyFor(Command.Recover recover) {
    boolean complete = true;
    boolean workloadsRead = true;
    for (SiteEvidence site : draft.allSites()) {
      complete &= draft.awaitReadings(site, site.site().requiredFences(), since);
      workloadsRead &= draft.awaitReadings(site, site.site().workloads(), since);
      if (recover.dryRun()) {
        complete &= draft.awaitReadings(site, site.site().shields(), since);
      }
    }
    return complete || draft.timedOut(since, workloadsRead ? READ_TIMEOUT : SLOW_READ_TIMEOUT);
  }

  private static boolean isBeingRepointed(SiteEvidence site) {
    Tick since = site.state().repointSince();
    return since != null
        && site.site().workloads(Ability.STANDBY).stream()
            .anyMatch(
                workload ->
                    site.canReach(workload, Action.STANDBY)
                        && site.of(workload).attemptSince(Action.STANDBY, since).isEmpty());
  }

  private Tick lastRepointed(SiteEvidence site) {
    // Bounded, so that a standby that keeps failing to follow cannot keep a request waiting.
    return draft.timedOut(since, SLOW_READ_TIMEOUT)
        ? since
        : site.site().workloads().stream()
            .map(workload -> site.of(workload).ended(Action.STANDBY))
            .reduce(Tick.ZERO, Tick::max);
  }

  /**
   * Reads a standby and the owner side by side. If the owner is gone, the older readiness stands.
   */
  private boolean readiness(SiteEvidence standby) {
    SiteEvidence owner =
        draft.owner().filter(site -> draft.state().phase().isSettled()).orElse(null);
    if (owner == null) {
      return true;
    }
    List<Target> witnesses = StandbyReadiness.livenessTargets(owner.site());
    if (!StandbyReadiness.ownerAnsweredSince(owner, since)
        && draft.awaitReadings(owner, witnesses, since)
        && !witnesses.isEmpty()) {
      return true;
    }
    boolean complete = StandbyReadiness.ownerWasCheckedSince(owner, since);
    for (Target workload : standby.site().workloads(Ability.READINESS)) {
      TargetState known = standby.of(workload);
      ReadinessSample latest = known.latest();
      if (latest != null && known.sampledSince(since)) {
        complete &=
            latest.equals(known.trusted())
                || StandbyReadiness.ownerWasCheckedSince(
                    owner, StandbyReadiness.ownerMustAnswerSince(latest, draft.plan()));
      } else if (standby.canReach(workload, Action.READINESS)) {
        draft.want(standby, workload, Action.READINESS);
        complete = false;
      }
    }
    return complete;
  }

  /** True once the dry run of a return to standby can say which way it would go. */
  public boolean hasRoutes(SiteEvidence site) {
    List<Target> unasked =
        site.site().workloads(Ability.STANDBY).stream()
            .filter(
                workload ->
                    site.canReach(workload, Action.ROUTE)
                        && site.of(workload).attemptSince(Action.ROUTE, since).isEmpty())
            .toList();
    unasked.forEach(workload -> draft.want(site, workload, Action.ROUTE));
    return unasked.isEmpty() || draft.timedOut(since, SLOW_READ_TIMEOUT);
  }
}
