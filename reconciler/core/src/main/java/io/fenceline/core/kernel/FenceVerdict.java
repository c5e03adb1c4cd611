package io.fenceline.core.kernel;

import io.fenceline.driver.FenceState;
import io.fenceline.model.plan.Level;
import org.jspecify.annotations.Nullable;

/**
 * Whether a site is fenced.
 *
 * @param level the level that proves it, when it is
 */
public record FenceVerdict(FenceState state, boolean durable, @Nullable Level level) {
  public boolean isFenced() {
    return state == FenceState.FENCED;
  }
}
