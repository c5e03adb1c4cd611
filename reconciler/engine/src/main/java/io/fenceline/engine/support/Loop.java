package io.fenceline.engine.support;

import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.Scheduler;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;

/**
 * One of a node's event loops. Its tasks run one at a time, so the state that they share needs no
 * locks. {@link #when} brings a future's result back onto the loop. Once the loop is shut, none of
 * its tasks or timers runs.
 */
public final class Loop {
  /** The pause before the store is asked again. Without it, a store that refuses at once spins. */
  public static final Duration RETRY_DELAY = Duration.ofMillis(200);

  private final Scheduler scheduler;
  private volatile boolean shut;

  public Loop(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  public void run(Runnable task) {
    scheduler.execute(unlessShut(task));
  }

  public Cancellable after(Duration delay, Runnable task) {
    // A timer that is already due can no longer be taken off the scheduler.
    CancellableTask cancellableTask = new CancellableTask(task);
    Cancellable scheduled = scheduler.after(delay, unlessShut(cancellableTask));
    return () -> {
      cancellableTask.cancelled = true;
      scheduled.cancel();
    };
  }

  /** For a time-out that must answer an API caller even if the node has stopped. */
  public Cancellable afterEvenIfShut(Duration delay, Runnable task) {
    return scheduler.after(delay, task);
  }

  public void retry(Runnable task) {
    after(RETRY_DELAY, task);
  }

  /** Waits for a future that never fails. */
  public <T> void when(CompletableFuture<T> future, Consumer<T> then) {
    when(
        future,
        then,
        cause -> {
          throw new IllegalStateException("a port broke its contract: " + cause);
        });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Both endings are passed on.
  public <T> void when(CompletableFuture<T> future, Consumer<T> then, Consumer<String> failed) {
    future.whenComplete(
        (value, error) ->
            run(
                () -> {
                  if (error == null) {
                    then.accept(value);
                  } else {
                    Throwable cause =
                        error instanceof CompletionException && error.getCause() != null
                            ? error.getCause()
                            : error;
                    failed.accept(Objects.requireNonNullElse(cause.getMessage(), cause.toString()));
                  }
                }));
  }

  public Duration now() {
    return scheduler.now();
  }

  public Duration since(Duration moment) {
    return now().minus(moment);
  }

  public Instant wallClock() {
    return scheduler.wallClock();
  }

  public String randomId() {
    return HexFormat.of().toHexDigits(scheduler.random());
  }

  /** A random length, up to a limit. */
  public Duration jitter(Duration limit) {
    return Duration.ofNanos(Math.floorMod(scheduler.random(), limit.toNanos() + 1));
  }

  public void shut() {
    shut = true;
  }

  public boolean isShut() {
    return shut;
  }

  private Runnable unlessShut(Runnable task) {
    return () -> {
      if (!shut) {
        task.run();
      }
    };
  }

  private static final class CancellableTask implements Runnable {
    private final Runnable task;
    private volatile boolean cancelled;

    CancellableTask(Runnable task) {
      this.task = task;
    }

    @Override
    public void run() {
      if (!cancelled) {
        task.run();
      }
    }
  }
}
