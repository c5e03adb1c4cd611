package io.fenceline.core.requests;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.judge.Course;
import io.fenceline.core.judge.Eligibility;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.rules.StandbyReads;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Inquiry;
import io.fenceline.core.state.Sample;
import io.fenceline.core.state.TargetState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Ability;
import java.time.Duration;
import java.util.List;

/** Takes the fresh readings that an answer rests on. It changes no device. */
final class Preflight {
  /** A device that takes longer is taken to have said nothing. */
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  /**
   * For a standby that is being pointed at a new owner or asked for its way back, and for a
   * workload that may be a frozen plan's true owner.
   */
  private static final Duration LONG_PATIENCE = Duration.ofSeconds(10);

  private final Draft draft;
  private final Tick since;

  Preflight(Draft draft, OperationId request) {
    Inquiry inquiry = draft.state().inquiry();
    Inquiry current =
        inquiry != null
                && inquiry.request().equals(request)
                && !draft.predatesOutage(inquiry.began())
            ? inquiry
            : new Inquiry(request, draft.now());
    draft.update(state -> state.withInquiry(current));
    this.draft = draft;
    this.since = current.began();
  }

  Tick since() {
    return since;
  }

  /** True once a failover can be judged. */
  boolean isReadyFor(Command.Failover failover) {
    Course course = Course.of(draft.state(), failover);
    SiteEvidence destination = draft.at(failover.to());
    boolean gated = course.kind().promotesStandby() && !Eligibility.amends(draft.state(), failover);
    if (gated && isBeingRepointed(destination) && !draft.hasRun(since, LONG_PATIENCE)) {
      return false;
    }
    boolean complete = !gated || readiness(destination);
    if (!Eligibility.amends(draft.state(), failover)
        && course.source(draft).isPresent()
        && !failover.planned()) {
      complete &= StandbyReads.lastInStep(draft, destination, since);
      complete &= StandbyReads.progress(draft, since);
    }
    for (SiteName attested : failover.attested()) {
      complete &= draft.refresh(draft.at(attested), draft.plan().site(attested).workloads(), since);
      complete &= !attested.equals(course.from()) || draft.glance(draft.at(attested), since);
    }
    if (failover.dryRun() || failover.planned()) {
      complete &= draft.refresh(destination, destination.fencesToRelease(), since);
      for (SiteEvidence site : course.toFence(draft)) {
        complete &=
            site.isDecommissioned()
                || draft.refresh(
                    site,
                    course.levels(site.site()).stream()
                        .flatMap(level -> level.targets().stream())
                        .toList(),
                    since);
      }
    }
    if (failover.dryRun()) {
      complete &= draft.refresh(destination, destination.site().shields(), since);
    }
    return complete || draft.hasRun(since.max(lastRepointed(destination)), PATIENCE);
  }

  /** True once a site's workloads and probe have answered, or have had the time to. */
  boolean hasAsked(SiteEvidence site) {
    return draft.refresh(site, Standing.witnesses(site.site()), since)
        || draft.hasRun(since, PATIENCE);
  }

  /** True once every site has said whether it is running. */
  boolean isReadyFor(Command.Recover recover) {
    boolean complete = true;
    boolean workloadsRead = true;
    for (SiteEvidence site : draft.allSites()) {
      complete &= draft.refresh(site, site.site().provers(), since);
      workloadsRead &= draft.refresh(site, site.site().workloads(), since);
      if (recover.dryRun()) {
        complete &= draft.refresh(site, site.site().shields(), since);
      }
    }
    return complete || draft.hasRun(since, workloadsRead ? PATIENCE : LONG_PATIENCE);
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
    return draft.hasRun(since, LONG_PATIENCE)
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
    List<Target> witnesses = Standing.witnesses(owner.site());
    if (!Standing.answeredSince(owner, since)
        && draft.refresh(owner, witnesses, since)
        && !witnesses.isEmpty()) {
      return true;
    }
    boolean complete = Standing.heardSince(owner, since);
    for (Target workload : standby.site().workloads(Ability.READINESS)) {
      TargetState known = standby.of(workload);
      Sample latest = known.latest();
      if (latest != null && known.sampledSince(since)) {
        complete &=
            latest.equals(known.trusted())
                || Standing.heardSince(owner, Standing.vouchedFrom(latest, draft.plan()));
      } else if (standby.canReach(workload, Action.READINESS)) {
        draft.want(standby, workload, Action.READINESS);
        complete = false;
      }
    }
    return complete;
  }

  /** True once the dry run of a return to standby can say which way it would go. */
  boolean hasRoutes(SiteEvidence site) {
    List<Target> unasked =
        site.site().workloads(Ability.STANDBY).stream()
            .filter(
                workload ->
                    site.canReach(workload, Action.ROUTE)
                        && site.of(workload).attemptSince(Action.ROUTE, since).isEmpty())
            .toList();
    unasked.forEach(workload -> draft.want(site, workload, Action.ROUTE));
    return unasked.isEmpty() || draft.hasRun(since, LONG_PATIENCE);
  }
}
