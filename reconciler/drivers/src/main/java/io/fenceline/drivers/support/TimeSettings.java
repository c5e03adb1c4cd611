package io.fenceline.drivers.support;

import io.fenceline.driver.Settings;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Optional;

/** Reads the settings that are a number of seconds, which may have a fraction. */
public final class TimeSettings {
  private TimeSettings() {}

  public static Duration duration(Settings settings, String key, double defaultSeconds) {
    return ofSeconds(settings.number(key).orElse(defaultSeconds));
  }

  /** The time-out of a dead-man switch. Empty when the settings describe no switch. */
  public static Optional<Duration> expiry(Settings settings) {
    return settings.number("expires_seconds").map(TimeSettings::ofSeconds);
  }

  /** The number of seconds as text, with a fraction only where there is one. */
  public static String seconds(Duration time) {
    return BigDecimal.valueOf(time.toMillis(), 3).stripTrailingZeros().toPlainString();
  }

  private static Duration ofSeconds(Number seconds) {
    return Duration.ofMillis(Math.round(seconds.doubleValue() * 1000));
  }
}
