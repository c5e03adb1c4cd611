package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Progress;
import io.fenceline.drivers.support.Deadlines;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What lasts from one call of a long return to standby to the next: the work that runs in the
 * background, its progress, and the {@link WalHold}. None of it has to survive the node, since the
 * {@link RewriteMarker} says where to start again.
 *
 * <p>Background work only writes a copy to a staging directory, or changes a sealed data directory.
 * So it can do no harm after a promotion or a fence.
 */
final class RejoinJob {
  /** Background work has no deadline. It ends if it stalls, or if nobody asks about it any more. */
  private static final Duration UNLIMITED = Duration.ofDays(365);

  /** Long enough that a short outage of etcd does not cost hours of copying. */
  private static final Duration ABANDONED_AFTER = Duration.ofMinutes(10);

  private static final Duration POLL = Duration.ofMillis(20);

  /** Ends a call whose time is up while the work goes on. */
  static final class StillWorking extends RuntimeException {
    private static final long serialVersionUID = 1;
    final transient Progress progress;

    StillWorking(Progress progress) {
      this.progress = progress;
    }
  }

  private record Background(FutureTask<Void> result, Thread thread) {}

  private final long generation;
  private final Duration stallLimit;
  private volatile @Nullable Background background;
  private volatile Supplier<Progress> gauge = () -> new Progress("preparing", 0, 0);
  private volatile Consumer<Progress> afterEachCall = progress -> {};
  private volatile @Nullable WalHold hold;
  private volatile boolean cancelled;
  private volatile Deadline abandonedAt = Deadline.after(ABANDONED_AFTER);
  private @Nullable Progress last;
  private Deadline stalledAt;

  /** Whether a complete copy of the owner is waiting in the staging directory. */
  volatile boolean hasCopy;

  /** What a rewrite did, once it has; empty before. */
  volatile String report = "";

  /** Where the replay that is being reported began, and where it ends. */
  @Nullable Lsn replayFrom;

  @Nullable Lsn replayTo;

  RejoinJob(Call call) {
    this.generation = call.generation();
    // A little before the operator's time-out, so that the failure says what stalled.
    this.stallLimit = Deadlines.justBefore(call.deadline()).remaining();
    this.stalledAt = Deadline.after(stallLimit);
  }

  /** A new generation means another owner, or another timeline, so the work starts again. */
  boolean serves(Call call) {
    return !cancelled && call.generation() == generation;
  }

  /** Sets what measures the work from now on. */
  void measureWith(Supplier<Progress> next) {
    gauge = next;
  }

  /** Sets what is done with the progress at the end of each call. */
  void afterEachCall(Consumer<Progress> next) {
    afterEachCall = next;
  }

  boolean isCopying() {
    return background != null && gauge.get().activity().equals(BaseBackup.ACTIVITY);
  }

  WalHold holdWal(UpstreamServer owner, Deadline deadline) {
    releaseWal();
    WalHold next = new WalHold(owner, deadline);
    hold = next;
    next.moveToLatestCheckpoint();
    return next;
  }

  /** Starts work in the background, and waits for it as {@link #awaitBackground} does. */
  void run(Consumer<Deadline> work, Deadline step) {
    FutureTask<Void> result =
        new FutureTask<>(
            () -> {
              try {
                work.accept(Deadline.after(UNLIMITED));
              } finally {
                if (cancelled) {
                  releaseWal();
                }
              }
            },
            null);
    Thread thread = new Thread(result, "postgres-rejoin");
    thread.setDaemon(true);
    background = new Background(result, thread);
    thread.start();
    awaitBackground(step);
  }

  /** Returns once no work is running, and throws what the work threw, or {@link StillWorking}. */
  void awaitBackground(Deadline step) {
    Background running = background;
    if (running == null) {
      return;
    }
    if (!Deadlines.pollUntil(step, POLL, running.result()::isDone)) {
      throw stillWorking(gauge.get());
    }
    background = null;
    if (cancelled) {
      throw new DeviceException("the work was stopped by a fence or a promotion");
    }
    try {
      running.result().get();
    } catch (InterruptedException e) {
      throw Deadlines.interrupted();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException failure
          ? failure
          : new IllegalStateException(e);
    }
  }

  /** What to throw when a call's time is up: its progress, or a failure if it has stalled. */
  RuntimeException stillWorking(Progress now) {
    if (last == null || now.isAheadOf(last)) {
      stalledAt = Deadline.after(stallLimit);
    } else if (stalledAt.expired()) {
      return new DeviceException(
          "it made no progress for " + stallLimit.toSeconds() + " s, at " + now.describe());
    }
    last = now;
    afterEachCall.accept(now);
    return new StillWorking(now);
  }

  /** Cancels the job unless it is kept again in time. */
  void keepForNextCall() {
    abandonedAt = Deadline.after(ABANDONED_AFTER);
    CompletableFuture.delayedExecutor(ABANDONED_AFTER.toSeconds() + 1, TimeUnit.SECONDS)
        .execute(
            () -> {
              if (abandonedAt.expired()) {
                cancel();
              }
            });
  }

  /** Does not wait. An interrupt kills the program that the work is running. */
  void cancel() {
    Background running = background;
    if (running != null && !cancelled) {
      running.thread().interrupt();
    }
    cancelled = true;
    releaseWal();
  }

  /** Whether its work has ended, so that another job may use the same directories. */
  boolean awaitEnd(Deadline deadline) {
    Background running = background;
    return running == null || Deadlines.pollUntil(deadline, POLL, running.result()::isDone);
  }

  private void releaseWal() {
    WalHold held = hold;
    if (held != null) {
      held.release();
    }
  }
}
