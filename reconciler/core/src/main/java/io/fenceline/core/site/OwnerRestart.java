package io.fenceline.core.site;

import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Evidence;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.FenceState;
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
   * The other sites that read as a primary. While the owner was down, one may have been promoted by
   * hand.
   */
  public static List<SiteEvidence> otherPrimaries(Situation situation) {
    return situation.nonOwners().stream().filter(SiteEvidence::workloadIsActive).toList();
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
        && otherPrimaries(situation).isEmpty()
        && stoppedAt(situation.at(site))
            .filter(
                since ->
                    situation.nonOwners().stream()
                        .allMatch(
                            other ->
                                other.site().workloads().stream()
                                    .allMatch(workload -> other.isSettledSince(workload, since))))
            .isPresent();
  }
}
