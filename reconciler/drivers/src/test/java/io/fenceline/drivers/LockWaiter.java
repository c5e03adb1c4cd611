package io.fenceline.drivers;

import static org.awaitility.Awaitility.await;

import io.fenceline.drivers.support.StartGateLock;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/** Puts a call in a known place, so that a test can let another overtake it. */
public final class LockWaiter {
  private LockWaiter() {}

  /**
   * Starts a call on a thread of its own, and returns once it waits for a {@link StartGateLock}.
   */
  public static <T> Future<T> start(Callable<T> call) {
    FutureTask<T> result = new FutureTask<>(call);
    Thread thread = new Thread(result);
    thread.start();
    await()
        .atMost(Duration.ofSeconds(90))
        .pollInterval(Duration.ofMillis(5))
        .until(
            () ->
                Stream.of(thread.getStackTrace())
                    .anyMatch(frame -> frame.getClassName().equals(StartGateLock.class.getName())));
    return result;
  }
}
