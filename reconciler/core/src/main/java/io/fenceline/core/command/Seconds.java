package io.fenceline.core.command;

import java.math.BigDecimal;
import java.time.Duration;

/** Writes a duration as plans do. */
public final class Seconds {
  private Seconds() {}

  public static String of(Duration duration) {
    return BigDecimal.valueOf(duration.toMillis(), 3).stripTrailingZeros().toPlainString() + " s";
  }
}
