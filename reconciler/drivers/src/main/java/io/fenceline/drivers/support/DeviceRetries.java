package io.fenceline.drivers.support;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;

/**
 * Repeats work that failed with a {@link TransientDeviceException}, or whose connection was
 * dropped. Silence is never repeated here, so that a dead device does not delay the next fence
 * level. The work must be safe to do twice.
 */
public final class DeviceRetries {
  private static final int TRIES_PER_REQUEST = 3;
  private static final Duration PAUSE_STEP = Duration.ofMillis(100);
  private static final int MAX_PAUSE_STEPS = 10;

  private DeviceRetries() {}

  /** For one request. A device that keeps failing is reported quickly. */
  public static <T> T briefly(Deadline deadline, Supplier<T> request) {
    return retry(deadline, TRIES_PER_REQUEST, request);
  }

  /** For a change that is worth all of the call's time. */
  public static <T> T untilDeadline(Deadline deadline, Supplier<T> change) {
    return retry(deadline, Integer.MAX_VALUE, change);
  }

  private static <T> T retry(Deadline deadline, int maxTries, Supplier<T> work) {
    Deadline lastStart = Deadlines.justBefore(deadline);
    for (int tries = 1; ; tries++) {
      Duration pause = PAUSE_STEP.multipliedBy(Math.min(tries, MAX_PAUSE_STEPS));
      try {
        return work.get();
      } catch (TransientDeviceException e) {
        pauseOrThrow(
            e, tries < maxTries, Collections.max(List.of(pause, e.retryAfter())), lastStart);
      } catch (NoAnswerException e) {
        pauseOrThrow(
            e, e.hungUp() && tries < Math.min(maxTries, TRIES_PER_REQUEST), pause, lastStart);
      }
    }
  }

  private static void pauseOrThrow(
      DeviceException failure, boolean mayRetry, Duration pause, Deadline lastStart) {
    if (!mayRetry || lastStart.remaining().compareTo(pause) <= 0) {
      throw failure;
    }
    try {
      Thread.sleep(pause.toMillis());
    } catch (InterruptedException e) {
      throw Deadlines.interrupted();
    }
  }
}
