package io.fenceline.core.site;

import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Evidence;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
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
        .filter(Target::isGated)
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
    return Standing.witnesses(other.site()).stream()
        .filter(target -> target.role() != Target.Role.PROBE || target.can(Ability.TELLS_ROLE))
        .toList();
  }

  /** The other sites that read as a primary, going by what was read since a tick for a probe. */
  public static List<SiteEvidence> otherPrimaries(Situation situation, Tick since) {
    return situation.nonOwners().stream()
        .filter(
            site ->
                site.workloadIsActive()
                    || site.probeSaysPrimarySince(since).isPresent()
                    || wasPromotedAndStopped(site))
        .toList();
  }

  /**
   * A workload that was a standby and would now start as a primary may hold newer writes. Fencing
   * its site at any level is how an operator chooses the owner's data instead.
   */
  private static boolean wasPromotedAndStopped(SiteEvidence site) {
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
  public static boolean isAllowed(Situation situation, SiteName site) {
    PlanState state = situation.state();
    return state.isOwner(site)
        && state.phase() == Phase.ACTIVE
        && state.operation() == null
        && stoppedAt(situation.at(site))
            .filter(since -> otherPrimaries(situation, since).isEmpty())
            .filter(
                since ->
                    situation.nonOwners().stream()
                        .allMatch(
                            other ->
                                witnesses(other).stream()
                                    .allMatch(workload -> other.isSettledSince(workload, since))))
            .isPresent();
  }
}
