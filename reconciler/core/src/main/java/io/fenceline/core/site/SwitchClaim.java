package io.fenceline.core.site;

import io.fenceline.core.plan.Target;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What one plan needs of a dead-man switch that may be running for it.
 *
 * @param target the switch, with the longest time-out that the plan allows
 * @param holds false once the switch may stop for all that this plan cares
 * @param renewUntil when its last counted report lapses; null if none has counted in this process
 */
public record SwitchClaim(Target target, boolean holds, @Nullable Duration renewUntil) {
  boolean mayRenew(Duration now) {
    return renewUntil != null && now.compareTo(renewUntil) < 0;
  }
}
