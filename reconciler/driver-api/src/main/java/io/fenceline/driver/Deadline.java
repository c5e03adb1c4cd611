package io.fenceline.driver;

import java.time.Duration;

/** The moment, on {@link System#nanoTime}, after which a call must start nothing more. */
public record Deadline(long nanoTime) {
  public static Deadline after(Duration timeout) {
    return new Deadline(System.nanoTime() + timeout.toNanos());
  }

  /** The time left; never negative. */
  public Duration remaining() {
    return Duration.ofNanos(Math.max(0, nanoTime - System.nanoTime()));
  }

  public boolean expired() {
    return remaining().isZero();
  }
}
