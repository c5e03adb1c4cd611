package io.fenceline.drivers.support;

import io.fenceline.driver.Deadline;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Waits that end with a call's deadline. */
public final class Deadlines {
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(500);

  private Deadlines() {}

  /**
   * Polls at least once. Pauses are a tenth of the time waited so far: a quick change is seen at
   * once, and a slow one is not hammered.
   */
  public static boolean pollUntil(Deadline deadline, Duration shortestPause, BooleanSupplier done) {
    long began = System.nanoTime();
    while (!done.getAsBoolean()) {
      long pauseNanos =
          Math.max(
              shortestPause.toNanos(),
              Math.min((System.nanoTime() - began) / 10, LONGEST_PAUSE.toNanos()));
      if (deadline.remaining().toNanos() <= pauseNanos) {
        return false;
      }
      try {
        TimeUnit.NANOSECONDS.sleep(pauseNanos);
      } catch (InterruptedException e) {
        throw interrupted();
      }
    }
    return true;
  }

  /** The deadline, or the limit from now if that comes first. */
  public static Deadline cappedAt(Deadline deadline, Duration limit) {
    return deadline.remaining().compareTo(limit) < 0 ? deadline : Deadline.after(limit);
  }

  /** A little before the deadline, which leaves time to say why a wait failed. */
  public static Deadline justBefore(Deadline deadline) {
    long marginNanos = Math.min(deadline.remaining().toNanos() / 4, TimeUnit.SECONDS.toNanos(2));
    return new Deadline(deadline.nanoTime() - marginNanos);
  }

  /** Restores the interrupt flag, and gives what to throw. */
  public static NoAnswerException interrupted() {
    Thread.currentThread().interrupt();
    return new NoAnswerException("the call was cut short");
  }
}
