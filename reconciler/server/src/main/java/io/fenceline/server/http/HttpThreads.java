package io.fenceline.server.http;

import com.google.common.util.concurrent.MoreExecutors;
import io.javalin.http.HttpStatus;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/**
 * Jetty's thread pool, which runs no route and never waits for a client. Lease responses are sent
 * by one thread at a time, and that thread also reads the next request from each of those
 * connections, because waking another thread would cost more than the response does. Such a read
 * never blocks: {@link LeaseFastPath} hands anything but a lease request to another thread.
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

  /**
   * Limits how many transfers of one kind may hold a thread at once, so that threads are always
   * left for the other kinds.
   */
  static final class Quota {
    private final Semaphore permits;
    private final String busyMessage;

    Quota(int maxConcurrent, String busyMessage) {
      this.permits = new Semaphore(maxConcurrent);
      this.busyMessage = busyMessage;
    }

    /** Runs the work now, or answers 429. */
    void run(Runnable work) {
      if (!permits.tryAcquire()) {
        throw busy();
      }
      try {
        work.run();
      } finally {
        permits.release();
      }
    }

    ProblemException busy() {
      return new ProblemException(HttpStatus.TOO_MANY_REQUESTS, busyMessage);
    }
  }
}
