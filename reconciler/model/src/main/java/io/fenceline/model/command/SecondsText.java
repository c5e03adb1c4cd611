package io.fenceline.model.command;

import java.math.BigDecimal;
import java.time.Duration;

/** Writes a duration as plans do. */
public final class SecondsText {
  private SecondsText() {}

  public static String format(Duration duration) {
    return BigDecimal.valueOf(duration.toMillis(), 3).stripTrailingZeros().toPlainString() + " s";
  }
}
