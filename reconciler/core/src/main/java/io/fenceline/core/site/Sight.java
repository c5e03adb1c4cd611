package io.fenceline.core.site;

import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a node last saw of a plan in the store.
 *
 * @param state null if the store has not been read, or has no state that can be trusted
 * @param reported when the newest report that the view includes was sent
 * @param disputed whether that report told the leader that the store has fallen behind the journal
 * @param current whether the store is being heard now
 */
public record Sight(
    @Nullable PlanState state,
    @Nullable Arming record,
    @Nullable Duration reported,
    boolean disputed,
    boolean current) {

  boolean isOwner(SiteName site) {
    return state != null && state.isOwner(site);
  }

  /**
   * Whether no armed record can count, because the plan is frozen or is being recovered to this
   * site.
   */
  boolean isFrozenFor(SiteName site) {
    Operation operation = state == null ? null : state.operation();
    return disputed
        || (state != null && state.phase() == Phase.FROZEN)
        || (operation != null
            && operation.kind() == Operation.Kind.RECOVERY
            && operation.to().equals(site));
  }

  /** The record, if it is about this site's present grant. */
  Optional<Arming> recordOf(SiteName site) {
    return state != null && record != null && record.isFor(state) && record.site().equals(site)
        ? Optional.of(record)
        : Optional.empty();
  }
}
