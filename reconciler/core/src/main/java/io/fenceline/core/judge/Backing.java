package io.fenceline.core.judge;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Seconds;
import io.fenceline.core.evidence.Facts;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.PlanState;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** An old owner's armed self-fence, on which a failover may wait in place of proof. */
public record Backing(SiteName site, Arming.Timings timings, Duration length) {

  /** The backing of the operation under way, or else of a failover that would start now. */
  public static Optional<Backing> of(Situation situation, Course course) {
    PlanState state = situation.state();
    Operation operation = state.operation();
    Generation grant =
        state.ownership().owner() != null
            ? state.generation()
            : operation == null ? null : operation.backedGrant();
    boolean applies =
        situation.plan().fencing().selfFence().backsFailover()
            && course.kind() != Operation.Kind.PLANNED
            && !course.to().equals(course.from())
            && !situation.plan().site(course.to()).shields().isEmpty();
    return Optional.ofNullable(situation.facts().arming())
        .filter(arming -> applies && arming.names(course.from(), grant))
        .flatMap(arming -> of(situation, arming));
  }

  /** The backing that a record gives, whichever grant it names. */
  public static Optional<Backing> of(Situation situation, Arming arming) {
    Site site = situation.plan().sites().get(arming.site());
    Facts.NodeFacts node = site == null ? null : situation.facts().nodes().get(site.node());
    Arming.Timings timings = arming.timings();
    // A later process may run on a host that has rebooted, and so has no switch running.
    if (timings == null || node == null || !node.incarnation().equals(arming.incarnation())) {
      return Optional.empty();
    }
    return timings.safeWait().map(wait -> new Backing(arming.site(), timings, wait));
  }

  /**
   * How long ago this node first saw the last report that can have counted. A view that has the
   * revoke has every earlier report, and a later one counts for nothing.
   */
  public Duration waited(Situation situation, Operation operation) {
    Facts.NodeFacts node = situation.facts().nodes().get(situation.plan().site(site).node());
    return node == null || !operation.stageBegan().isBefore(situation.now())
        ? Duration.ZERO
        : Collections.max(List.of(situation.age(operation.stageBegan()), node.reportAge()));
  }

  /** How much of the wait would already be over if the plan were revoked now. */
  Duration silence(Situation situation) {
    Facts.NodeFacts node = situation.facts().nodes().get(situation.plan().site(site).node());
    return node == null ? Duration.ZERO : node.reportAge();
  }

  /** The length of the wait, and what it rests on. */
  public String describe() {
    return "%s from %s's last report: (%s + 2 x %s) x 1.05 + 1 s"
        .formatted(
            Seconds.of(length),
            site,
            Seconds.of(timings.after()),
            Seconds.of(requireNonNull(timings.expiry())));
  }
}
