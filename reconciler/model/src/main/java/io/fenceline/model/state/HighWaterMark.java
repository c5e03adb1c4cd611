package io.fenceline.model.state;

import io.fenceline.model.plan.Generation;
import org.jspecify.annotations.Nullable;

/**
 * How far a node has seen a plan get. A grant takes no new generation, so the tick counts too.
 *
 * @param store the id of the store in which it was seen; ticks of different stores do not compare
 */
public record HighWaterMark(String store, Generation generation, Tick tick) {
  public static HighWaterMark of(PlanState state, String store) {
    return new HighWaterMark(store, state.generation(), state.tick());
  }

  /** Whether a store that has this state, or with null has none, has lost what was seen. */
  public boolean isAheadOf(@Nullable PlanState state, String inStore) {
    if (state == null || !state.generation().equals(generation)) {
      return state == null || state.generation().isBelow(generation);
    }
    return !state.isFrozenOrRetired() && (!store.equals(inStore) || state.tick().isBefore(tick));
  }
}
