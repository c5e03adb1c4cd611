package io.fenceline.stores.sqlite;

import io.fenceline.support.DaemonThreads;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one thread that uses a database. Writes that queue up during a sync share the next one.
 *
 * @param <W> a write that is waiting
 */
final class DiskThread<W> {
  static final String REFUSED = "it is closed, or too many calls are waiting for the disk";

  private static final Logger LOG = LoggerFactory.getLogger(DiskThread.class);
  private static final int MAX_WAITING = 20_000;
  private static final int MAX_GROUP = 64;
  private static final int CLOSE_WAIT_SECONDS = 30;

  private final ExecutorService executor;
  private final Consumer<List<W>> writeGroup;
  private final BlockingQueue<W> writes = new LinkedBlockingQueue<>();
  private final AtomicInteger waiting = new AtomicInteger();

  DiskThread(String name, Consumer<List<W>> writeGroup) {
    this.writeGroup = writeGroup;
    executor = Executors.newSingleThreadExecutor(DaemonThreads.named(name));
  }

  /** False if the task is refused. */
  synchronized boolean run(Runnable task) {
    if (refuses()) {
      return false;
    }
    enqueue(task);
    return true;
  }

  /** False if the write is refused. */
  synchronized boolean write(W write) {
    if (refuses()) {
      return false;
    }
    writes.add(write);
    enqueue(this::writeWaiting);
    return true;
  }

  /** Finishes what is queued, and then closes the resource. */
  void close(AutoCloseable resource) {
    synchronized (this) {
      if (!executor.isShutdown()) {
        enqueue(() -> closeLogging(resource));
        executor.shutdown();
      }
    }
    try {
      if (!executor.awaitTermination(CLOSE_WAIT_SECONDS, TimeUnit.SECONDS)) {
        LOG.warn("A database is still waiting for its disk after {} s", CLOSE_WAIT_SECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean refuses() {
    return executor.isShutdown() || waiting.get() >= MAX_WAITING;
  }

  private void enqueue(Runnable task) {
    waiting.incrementAndGet();
    executor.execute(
        () -> {
          waiting.decrementAndGet();
          task.run();
        });
  }

  private void writeWaiting() {
    List<W> group = new ArrayList<>();
    if (writes.drainTo(group, MAX_GROUP) > 0) {
      writeGroup.accept(group);
    }
  }

  private static void closeLogging(AutoCloseable resource) {
    try {
      resource.close();
    } catch (Exception e) {
      LOG.warn("A database did not close cleanly; its next open will recover it", e);
    }
  }
}
