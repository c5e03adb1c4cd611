package io.fenceline.model.plan;

import io.fenceline.driver.DrillCheck;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A plan's {@code drill}.
 *
 * @param every how often Fenceline starts one by itself; null for never
 * @param copyTimeout how long the copy may take
 */
public record DrillPolicy(@Nullable Duration every, Duration copyTimeout, List<DrillCheck> checks) {
  public static final DrillPolicy DEFAULT = new DrillPolicy(null, Duration.ofHours(6), List.of());
  public static final Duration DEFAULT_CHECK_TIMEOUT = Duration.ofMinutes(5);

  public DrillPolicy {
    checks = List.copyOf(checks);
  }
}
