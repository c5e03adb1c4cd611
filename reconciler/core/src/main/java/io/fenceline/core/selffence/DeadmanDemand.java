package io.fenceline.core.selffence;

import io.fenceline.model.plan.Target;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What one plan's {@link SelfFenceController} needs of a dead-man switch that may be running for
 * it.
 *
 * @param target the switch, with the longest time-out that the plan allows
 * @param mustRun false once this plan no longer needs the switch
 * @param renewUntil {@code after_seconds} from the plan's last heartbeat that counted; null if none
 *     has counted in this process
 */
public record DeadmanDemand(Target target, boolean mustRun, @Nullable Duration renewUntil) {
  boolean mayRenew(Duration now) {
    return renewUntil != null && now.compareTo(renewUntil) < 0;
  }
}
