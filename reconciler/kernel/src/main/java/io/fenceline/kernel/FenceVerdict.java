package io.fenceline.kernel;

import io.fenceline.driver.FenceState;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.Target;
import java.util.List;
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

  /** The targets of the level that proves it; empty if none does. */
  public List<Target> proofTargets() {
    return level == null ? List.of() : level.targets();
  }
}
