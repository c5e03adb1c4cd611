package io.fenceline.core.failover;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.failover.FailoverSteps.Step;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.PlanContext;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * How long a failover must wait until the old owner's dead-man switch has surely fired. With {@code
 * self_fence.backs_failover}, that wait replaces proof when no fence of the old owner answers. This
 * is the leader's half of self-fencing. The owner's half, and why the wait is long enough, are
 * described in the package {@code core.selffence}.
 *
 * @param timings those that the owner's node has recorded, which may differ from the plan's
 * @param length the wait, counted from the owner's last heartbeat before the revoke
 */
public record SelfFenceTimeout(SiteName site, ArmingRecord.Timings timings, Duration length) {

  /**
   * The time-out that a change of owner may wait for. There is one only if the old owner armed its
   * self-fence for the very grant that is revoked, and the destination has a shield.
   */
  public static Optional<SelfFenceTimeout> of(PlanContext context, OwnerChange change) {
    PlanState state = context.state();
    Operation operation = state.operation();
    Generation grant =
        state.ownership().owner() != null
            ? state.generation()
            : operation == null ? null : operation.backedGrant();
    boolean applies =
        context.plan().fencing().selfFence().backsFailover()
            && change.steps().has(Step.FENCE_OTHERS)
            && !change.to().equals(change.from())
            && !context.plan().site(change.to()).shields().isEmpty();
    return Optional.ofNullable(context.facts().arming())
        .filter(arming -> applies && arming.isForGrant(change.from(), grant))
        .flatMap(arming -> of(context, arming));
  }

  /** The same, if it is this site's self-fence. */
  static Optional<SelfFenceTimeout> at(PlanContext context, OwnerChange change, SiteName site) {
    return of(context, change).filter(timeout -> timeout.site.equals(site));
  }

  /** The time-out that an armed record promises, whichever grant the record is for. */
  public static Optional<SelfFenceTimeout> of(PlanContext context, ArmingRecord arming) {
    Site site = context.plan().sites().get(arming.site());
    Facts.NodeFacts node = site == null ? null : context.facts().nodes().get(site.node());
    ArmingRecord.Timings timings = arming.timings();
    // If the node has restarted since, its host may have rebooted, which stops the switch.
    if (timings == null || node == null || !node.incarnation().equals(arming.incarnation())) {
      return Optional.empty();
    }
    return timings
        .timeUntilSurelyFired()
        .map(wait -> new SelfFenceTimeout(arming.site(), timings, wait));
  }

  /**
   * How much of the wait is over. It runs from the owner's last heartbeat before the revoke. A node
   * that has seen the revoke has seen that heartbeat too. Later heartbeats do not restart the wait,
   * because the owner renews its switch only for heartbeats that come back while it holds the
   * grant.
   */
  public Duration elapsed(PlanContext context, Operation operation) {
    Facts.NodeFacts node = context.facts().nodes().get(context.plan().site(site).node());
    return node == null || !operation.stageBegan().isBefore(context.now())
        ? Duration.ZERO
        : Collections.max(List.of(context.age(operation.stageBegan()), node.heartbeatAge()));
  }

  /** Whether the old owner's dead-man switch must have fired by now. */
  boolean hasElapsed(PlanContext context, Operation operation) {
    return context.hasReached(elapsed(context, operation), length);
  }

  /** How much of the wait would already be over if the plan were revoked now. */
  Duration elapsedIfRevokedNow(PlanContext context) {
    Facts.NodeFacts node = context.facts().nodes().get(context.plan().site(site).node());
    return node == null ? Duration.ZERO : node.heartbeatAge();
  }

  /** The length of the wait and its formula, for the history and the dry run. */
  public String describe() {
    return "%s from %s's last heartbeat: (%s + 2 x %s) x 1.05 + 1 s"
        .formatted(
            SecondsText.format(length),
            site,
            SecondsText.format(timings.after()),
            SecondsText.format(requireNonNull(timings.expiry())));
  }
}
