package io.fenceline.server.runtime;

import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.Scheduler;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An event loop on one daemon thread. Once it is closed, tasks are dropped. */
public final class LoopScheduler implements Scheduler, AutoCloseable {
  private static final long ORIGIN_NANOS = System.nanoTime();
  private static final Duration CLOSE_WAIT = Duration.ofSeconds(5);

  private final SecureRandom random = new SecureRandom();
  private final ScheduledThreadPoolExecutor executor;
  private final Consumer<Throwable> onUncaught;
  private volatile @Nullable Thread loopThread;

  /** The handler is called on the loop with whatever a task throws; the loop then goes on. */
  public LoopScheduler(String threadName, Consumer<Throwable> onUncaught) {
    this.onUncaught = onUncaught;
    executor =
        new ScheduledThreadPoolExecutor(
            1, loop -> daemon(threadName, loop), new ThreadPoolExecutor.DiscardPolicy());
    executor.setRemoveOnCancelPolicy(true);
  }

  @Override
  public void execute(Runnable task) {
    executor.execute(() -> run(task));
  }

  @Override
  public Cancellable after(Duration delay, Runnable task) {
    Future<?> timer =
        executor.schedule(
            () -> run(task), TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
    return () -> timer.cancel(false);
  }

  @Override
  public Duration now() {
    return Duration.ofNanos(System.nanoTime() - ORIGIN_NANOS);
  }

  @Override
  public Instant wallClock() {
    return Instant.now();
  }

  @Override
  public long random() {
    return random.nextLong();
  }

  /** Drops what is queued, and waits a few seconds at most for the task that is running. */
  @Override
  public void close() {
    executor.shutdown();
    executor.getQueue().forEach(task -> ((Future<?>) task).cancel(false));
    if (Thread.currentThread().equals(loopThread)) {
      return;
    }
    try {
      executor.awaitTermination(CLOSE_WAIT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Tasks and timers that have yet to run. */
  public int queued() {
    return executor.getQueue().size();
  }

  private void run(Runnable task) {
    try {
      task.run();
    } catch (Throwable thrown) {
      onUncaught.accept(thrown);
    }
  }

  private Thread daemon(String name, Runnable loop) {
    Thread thread = new Thread(loop, name);
    loopThread = thread;
    thread.setDaemon(true);
    return thread;
  }
}
