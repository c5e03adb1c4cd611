package io.fenceline.drivers.support;

import io.fenceline.driver.Settings;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Optional;

/** The {@code expires_seconds} setting, which every built-in dead-man switch has. */
public final class ExpirySetting {
  private ExpirySetting() {}

  /** Empty when the settings describe no switch. */
  public static Optional<Duration> of(Settings settings) {
    return settings
        .number("expires_seconds")
        .map(seconds -> Duration.ofMillis(Math.round(seconds.doubleValue() * 1000)));
  }

  /** A plain number, with a fraction only where there is one. */
  public static String seconds(Duration time) {
    return BigDecimal.valueOf(time.toMillis(), 3).stripTrailingZeros().toPlainString();
  }
}
