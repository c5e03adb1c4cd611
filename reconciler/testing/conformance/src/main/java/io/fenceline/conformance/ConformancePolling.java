package io.fenceline.conformance;

import io.fenceline.driver.Deadline;
import java.time.Duration;
import java.util.concurrent.Callable;

/** Waits for something to have ended. */
final class ConformancePolling {
  private static final long PAUSE_MILLIS = 50;
  private static final int POLLS_PER_COLLECTION = 20;

  private ConformancePolling() {}

  static boolean until(Duration limit, Callable<Boolean> condition) throws Exception {
    Deadline deadline = Deadline.after(limit);
    for (int polls = 1; !condition.call(); polls++) {
      if (deadline.expired()) {
        return false;
      }
      if (polls % POLLS_PER_COLLECTION == 2) {
        // On Java 17, only this ends an HttpClient's thread and connections.
        System.gc();
      }
      Thread.sleep(PAUSE_MILLIS);
    }
    return true;
  }
}
