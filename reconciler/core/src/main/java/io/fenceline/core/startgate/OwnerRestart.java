package io.fenceline.core.startgate;

import io.fenceline.core.kernel.PlanContext;
import io.fenceline.core.kernel.RoleProbes;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Decides whether an owner's workload may start again after a reboot. The leader has the other
 * sites read, and the owner's node writes the permit.
 */
public final class OwnerRestart {
  private OwnerRestart() {}

  /** When a gated workload of the owner was last read as not running, if one was. */
  public static Optional<Tick> stoppedAt(SiteEvidence owner) {
    return owner.site().targets().stream()
        .filter(Target::hasStartGate)
        .flatMap(target -> Stream.ofNullable(owner.of(target).evidence()))
        .filter(
            evidence -> evidence.reading().state() != FenceState.NOT_FENCED && !evidence.outdated())
        .map(Evidence::recorded)
        .reduce(Tick::max);
  }

  /**
   * What can show that another site is a primary. Its probe matters because whoever promotes a
   * standby by hand may stop its node first.
   */
  public static List<Target> witnesses(SiteEvidence other) {
    return Stream.concat(other.site().workloads().stream(), RoleProbes.of(other).stream()).toList();
  }

  /** The other sites that read as a primary, going by what was read since a tick for a probe. */
  public static List<SiteEvidence> otherPrimaries(PlanContext context, Tick since) {
    return context.nonOwners().stream()
        .filter(
            site ->
                site.workloadIsActive()
                    || RoleProbes.primaryAnswerSince(site, since).isPresent()
                    || wasPromotedThenStopped(site))
        .toList();
  }

  /**
   * A workload that was a standby and would now start as a primary may hold newer writes. Fencing
   * its site at any level is how an operator chooses the owner's data instead.
   */
  private static boolean wasPromotedThenStopped(SiteEvidence site) {
    if (site.verdict().isFenced()) {
      return false;
    }
    return site.site().workloads().stream()
        .map(site::of)
        .anyMatch(
            known ->
                known.lastFenced() != null
                    && known.reading().qualifier() == Reading.Qualifier.PRIMARY);
  }

  /**
   * Whether a site holds the lease, no failover has begun, and every other site that can be read
   * has been read since the owner stopped, and is no primary.
   */
  public static boolean isAllowed(PlanContext context, SiteName site) {
    PlanState state = context.state();
    return state.isOwner(site)
        && state.phase() == Phase.ACTIVE
        && state.operation() == null
        && stoppedAt(context.at(site))
            .filter(since -> otherPrimaries(context, since).isEmpty())
            .filter(
                since ->
                    context.nonOwners().stream()
                        .allMatch(
                            other ->
                                witnesses(other).stream()
                                    .allMatch(
                                        workload ->
                                            other.isReadOrUnreachableSince(workload, since))))
            .isPresent();
  }
}
