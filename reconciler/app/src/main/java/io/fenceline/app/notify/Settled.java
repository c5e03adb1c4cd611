package io.fenceline.app.notify;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Whether something is well, as last told. A change counts only once it has lasted. */
final class Settled {
  private final Duration patience;
  private boolean well;
  private @Nullable Duration differentSince;

  Settled(boolean well, Duration patience) {
    this.well = well;
    this.patience = patience;
  }

  /** Begins the wait afresh. */
  void interrupt() {
    differentSince = null;
  }

  /** Takes a sample, and returns whether it is time to tell of a change. */
  boolean turns(boolean sample, Duration now) {
    if (sample == well) {
      differentSince = null;
      return false;
    }
    if (differentSince == null) {
      differentSince = now;
    }
    if (now.minus(differentSince).compareTo(patience) < 0) {
      return false;
    }
    well = sample;
    differentSince = null;
    return true;
  }
}
