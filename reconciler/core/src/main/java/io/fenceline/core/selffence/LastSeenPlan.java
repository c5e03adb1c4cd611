package io.fenceline.core.selffence;

import io.fenceline.core.failover.FailoverSteps;
import io.fenceline.core.failover.FailoverSteps.Step;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a node's mirror shows of one plan. It is the input of a {@link SelfFenceController}.
 *
 * @param state null if the store has not been read, or its state is unreadable or behind the
 *     journal
 * @param heartbeatSentAt when the newest of this node's heartbeats in the mirror was sent
 * @param storeLossReported whether that heartbeat told the leader that the store has lost data of
 *     this plan, which makes the leader freeze it
 * @param storeReachable whether this node's heartbeats are coming back now
 */
public record LastSeenPlan(
    @Nullable PlanState state,
    @Nullable ArmingRecord arming,
    @Nullable Duration heartbeatSentAt,
    boolean storeLossReported,
    boolean storeReachable) {

  @Nullable Operation operation() {
    return state == null ? null : state.operation();
  }

  boolean isOwner(SiteName site) {
    return state != null && state.isOwner(site);
  }

  /**
   * Whether the plan is frozen, about to be, or being recovered to this site. No failover can then
   * wait on an arming record, so a heartbeat counts although the site is not the owner.
   */
  boolean isFrozenFor(SiteName site) {
    Operation operation = operation();
    return storeLossReported
        || (state != null && state.phase() == Phase.FROZEN)
        || (operation != null
            && FailoverSteps.of(operation).has(Step.REVOKE_ALL_SITES)
            && operation.to().equals(site));
  }

  /** The arming record, if it is for this site and the present generation. */
  Optional<ArmingRecord> armingOf(SiteName site) {
    return state != null && arming != null && arming.isFor(state) && arming.site().equals(site)
        ? Optional.of(arming)
        : Optional.empty();
  }
}
