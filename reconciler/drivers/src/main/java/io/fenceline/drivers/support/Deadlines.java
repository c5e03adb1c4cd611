package io.fenceline.drivers.support;

import io.fenceline.driver.Deadline;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Waits that end with a call's deadline. */
public final class Deadlines {
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(500);

  private Deadlines() {}

  /** Polls a condition as {@link #pollFor} does, and returns whether it came true in time. */
  public static boolean pollUntil(Deadline deadline, Duration shortestPause, BooleanSupplier done) {
    return pollFor(deadline, shortestPause, done::getAsBoolean, Boolean::booleanValue);
  }

  /**
   * Reads a value until it is the wanted one or the deadline comes, and returns the last value. It
   * reads at least once. Each pause is a tenth of the time waited so far, so a quick change is seen
   * at once and a slow device is not flooded.
   */
  public static <T> T pollFor(
      Deadline deadline, Duration shortestPause, Supplier<T> read, Predicate<T> wanted) {
    long began = System.nanoTime();
    while (true) {
      T value = read.get();
      long pauseNanos =
          Math.max(
              shortestPause.toNanos(),
              Math.min((System.nanoTime() - began) / 10, LONGEST_PAUSE.toNanos()));
      if (wanted.test(value) || deadline.remaining().toNanos() <= pauseNanos) {
        return value;
      }
      try {
        TimeUnit.NANOSECONDS.sleep(pauseNanos);
      } catch (InterruptedException e) {
        throw interrupted();
      }
    }
  }

  /** One of several equal shares of the time left, so that a step that hangs leaves the rest. */
  public static Deadline share(Deadline deadline, int shares) {
    return Deadline.after(deadline.remaining().dividedBy(shares));
  }

  /** Takes a lock, and returns false if it was not free in time. */
  public static boolean tryLock(Lock lock, Duration timeout) {
    try {
      return lock.tryLock(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      throw interrupted();
    }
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
    return new NoAnswerException("the call was interrupted");
  }
}
