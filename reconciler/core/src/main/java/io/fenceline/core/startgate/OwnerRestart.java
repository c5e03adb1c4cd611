package io.fenceline.core.startgate;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.RoleProbes;
import io.fenceline.kernel.SiteEvidence;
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
 * Decides whether the owner's primary may start again after a reboot. While it was down, somebody
 * may have promoted a standby by hand. So {@link OwnerRestartRule} has the other sites read, and
 * the owner's node writes the permit only if none of them is a primary.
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
   * The targets that can show that another site is a primary. Its probe matters because whoever
   * promotes a standby by hand may stop its node first.
   *
   * <p>A decommissioned site's probe counts too, since the admin may have been wrong. If its
   * address has been reused, {@code fenceline release} lets the owner start.
   */
  public static List<Target> roleTargets(SiteEvidence other) {
    return Stream.concat(other.site().workloads().stream(), RoleProbes.of(other).stream()).toList();
  }

  /** The other sites that read as a primary. A probe's answer counts only from the given tick. */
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
   * Whether a stopped workload was a standby and would now start as a primary. It may hold newer
   * writes than the owner. An operator who prefers the owner's data says so by fencing that site.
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
   * Whether the site owns an ACTIVE plan, no operation has begun, and no other site is a primary.
   */
  public static boolean isAllowed(PlanContext context, SiteName site) {
    PlanState state = context.state();
    if (!state.isOwner(site) || state.phase() != Phase.ACTIVE || state.operation() != null) {
      return false;
    }
    Tick since = stoppedAt(context.at(site)).orElse(null);
    return since != null
        && otherPrimaries(context, since).isEmpty()
        && context.nonOwners().stream().allMatch(other -> wasReadSince(other, since));
  }

  private static boolean wasReadSince(SiteEvidence other, Tick since) {
    return roleTargets(other).stream()
        .allMatch(target -> other.isReadOrUnreachableSince(target, since));
  }
}
