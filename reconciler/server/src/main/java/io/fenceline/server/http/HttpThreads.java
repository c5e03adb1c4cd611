package io.fenceline.server.http;

import com.google.common.util.concurrent.MoreExecutors;
import java.util.concurrent.Executor;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/**
 * The API's threads. One at a time sends the answers to leases, and also goes on to read those
 * connections, since waking another for each would cost more than the answer does. Reading never
 * blocks: {@link LeaseFastPath} passes everything else to another thread.
 */
final class HttpThreads extends QueuedThreadPool {
  private static final int MAX_THREADS = 64;
  private static final int MIN_THREADS = 4;

  private final Executor sequential = MoreExecutors.newSequentialExecutor(super::execute);
  private final ThreadLocal<Boolean> sendingLease = ThreadLocal.withInitial(() -> false);

  HttpThreads() {
    super(MAX_THREADS, MIN_THREADS);
    setName("http");
  }

  /** Runs a task that sends an answer without blocking. */
  void sendLease(Runnable send) {
    sequential.execute(
        () -> {
          sendingLease.set(true);
          try {
            send.run();
          } finally {
            sendingLease.set(false);
          }
        });
  }

  @Override
  public void execute(Runnable task) {
    if (task instanceof Connection && sendingLease.get()) {
      sequential.execute(task);
    } else {
      super.execute(task);
    }
  }
}
