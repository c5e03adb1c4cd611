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
 * What a node last saw of a plan in the store.
 *
 * @param state null if the store has not been read, or has no state that can be trusted
 * @param heartbeatSentAt when the newest report that the view includes was sent
 * @param storeLossReported whether that report told the leader that the store has fallen behind the
 *     journal
 * @param storeReachable whether the store is being heard now
 */
public record LastSeenPlan(
    @Nullable PlanState state,
    @Nullable ArmingRecord arming,
    @Nullable Duration heartbeatSentAt,
    boolean storeLossReported,
    boolean storeReachable) {

  boolean isOwner(SiteName site) {
    return state != null && state.isOwner(site);
  }

  /**
   * Whether no armed record can count, because the plan is frozen or is being recovered to this
   * site.
   */
  boolean isFrozenFor(SiteName site) {
    Operation operation = state == null ? null : state.operation();
    return storeLossReported
        || (state != null && state.phase() == Phase.FROZEN)
        || (operation != null
            && FailoverSteps.of(operation).has(Step.REVOKE_ALL_SITES)
            && operation.to().equals(site));
  }

  /** The record, if it is about this site's present grant. */
  Optional<ArmingRecord> armingOf(SiteName site) {
    return state != null && arming != null && arming.isFor(state) && arming.site().equals(site)
        ? Optional.of(arming)
        : Optional.empty();
  }
}
