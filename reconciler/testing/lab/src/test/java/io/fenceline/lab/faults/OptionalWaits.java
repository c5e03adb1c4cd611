package io.fenceline.lab.faults;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Waits for which running out is an outcome, and no failure. */
final class OptionalWaits {
  private static final Duration POLL = Duration.ofMillis(20);

  private OptionalWaits() {}

  /** Returns whether the condition came to hold within the limit. */
  static boolean until(Duration limit, BooleanSupplier condition) {
    long began = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - began >= limit.toNanos()) {
        return false;
      }
      pause(POLL);
    }
    return true;
  }

  static void pause(Duration length) {
    try {
      Thread.sleep(length.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted", e);
    }
  }
}
