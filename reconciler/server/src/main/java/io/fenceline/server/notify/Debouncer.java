package io.fenceline.server.notify;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Whether something is well, as last told. A change counts only once it has lasted. */
final class Debouncer {
  private final Duration delay;
  private boolean healthy;
  private @Nullable Duration differentSince;

  Debouncer(boolean healthy, Duration delay) {
    this.healthy = healthy;
    this.delay = delay;
  }

  /** Begins the wait afresh. */
  void restartDelay() {
    differentSince = null;
  }

  /** Takes a sample, and returns whether it is time to tell of a change. */
  boolean hasChanged(boolean sample, Duration now) {
    if (sample == healthy) {
      differentSince = null;
      return false;
    }
    if (differentSince == null) {
      differentSince = now;
    }
    if (now.minus(differentSince).compareTo(delay) < 0) {
      return false;
    }
    healthy = sample;
    differentSince = null;
    return true;
  }
}
