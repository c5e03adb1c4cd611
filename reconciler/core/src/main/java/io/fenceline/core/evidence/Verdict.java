package io.fenceline.core.evidence;

import io.fenceline.core.plan.Level;
import io.fenceline.driver.FenceState;
import org.jspecify.annotations.Nullable;

/**
 * Whether a site is fenced.
 *
 * @param level the level that proves it, when it is
 */
public record Verdict(FenceState state, boolean durable, @Nullable Level level) {
  public boolean isFenced() {
    return state == FenceState.FENCED;
  }
}
