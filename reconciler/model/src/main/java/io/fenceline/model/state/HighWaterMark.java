package io.fenceline.model.state;

import io.fenceline.model.plan.Generation;
import org.jspecify.annotations.Nullable;

/**
 * The highest generation and tick of a plan that a node has seen. Nodes keep it in their journals,
 * to notice a store that was wiped or restored to an earlier state. The tick is needed because a
 * grant does not raise the generation.
 *
 * @param store the id of the store in which it was seen. Ticks of different stores cannot be
 *     compared
 */
public record HighWaterMark(String store, Generation generation, Tick tick) {
  public static HighWaterMark of(PlanState state, String store) {
    return new HighWaterMark(store, state.generation(), state.tick());
  }

  /**
   * Whether the store has lost something that this node saw. A null state means that the store has
   * no such plan.
   */
  public boolean isAheadOf(@Nullable PlanState state, String inStore) {
    if (state == null || !state.generation().equals(generation)) {
      return state == null || state.generation().isBelow(generation);
    }
    return !state.isFrozenOrRetired() && (!store.equals(inStore) || state.tick().isBefore(tick));
  }
}
