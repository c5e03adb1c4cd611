package io.fenceline.core.kernel;

import io.fenceline.driver.FenceState;
import io.fenceline.model.plan.Level;
import org.jspecify.annotations.Nullable;

/**
 * Whether a site is fenced, as {@link SiteEvidence#verdict} judges it.
 *
 * @param durable whether the fence would survive a power cycle
 * @param level the level that proves it; null unless the state is FENCED
 */
public record FenceVerdict(FenceState state, boolean durable, @Nullable Level level) {
  public boolean isFenced() {
    return state == FenceState.FENCED;
  }
}
