package io.fenceline.plans.git;

import io.fenceline.support.DaemonThreads;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Aborts a fetch once it is cancelled. JGit looks for a cancellation only between objects, and any
 * byte restarts its time-out, so a server that sends keepalives would hold a fetch for ever.
 */
final class FetchWatch implements AutoCloseable {
  private static final long INTERVAL_MILLIS = 250;

  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("fenceline-git-watch"));

  FetchWatch(BooleanSupplier cancelled, GitTransport.Session session) {
    Runnable check =
        () -> {
          if (cancelled.getAsBoolean()) {
            session.abort();
          }
        };
    var unused =
        thread.scheduleWithFixedDelay(
            check, INTERVAL_MILLIS, INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
  }

  @Override
  public void close() {
    thread.shutdown();
  }
}
