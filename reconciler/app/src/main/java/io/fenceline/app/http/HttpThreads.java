package io.fenceline.app.http;

import com.google.common.util.concurrent.MoreExecutors;
import java.util.concurrent.Executor;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/**
 * The API's threads. One at a time sends the answers to leases, and also goes on to read those
 * connections, since waking another for each would cost more than the answer does. Reading never
 * blocks: {@link LeaseShortcut} passes everything else to another thread.
 */
final class HttpThreads extends QueuedThreadPool {
  private static final int MOST = 64;
  private static final int FEWEST = 4;

  private final Executor inTurn = MoreExecutors.newSequentialExecutor(super::execute);
  private final ThreadLocal<Boolean> answering = ThreadLocal.withInitial(() -> false);

  HttpThreads() {
    super(MOST, FEWEST);
    setName("http");
  }

  /** Runs a task that sends an answer without blocking. */
  void answer(Runnable send) {
    inTurn.execute(
        () -> {
          answering.set(true);
          try {
            send.run();
          } finally {
            answering.set(false);
          }
        });
  }

  @Override
  public void execute(Runnable task) {
    if (task instanceof Connection && answering.get()) {
      inTurn.execute(task);
    } else {
      super.execute(task);
    }
  }
}
