package io.fenceline.sim.time;

import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.Scheduler;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** One run of a program, with a clock of its own origin and rate. */
public final class SimProcess implements Scheduler {
  private static final Instant EPOCH = Instant.parse("2030-01-01T00:00:00Z");

  /** No task is free, so a loop that spins still lets time pass. */
  private static final long TASK_NANOS = 20_000;

  private final Timeline timeline;
  private final Duration origin;
  private final double rate;
  private final Deque<Runnable> held = new ArrayDeque<>();
  private Duration wallClockError = Duration.ZERO;
  private boolean alive = true;
  private boolean frozen;

  /** A rate of 1.01 is a clock that runs one per cent fast. */
  public SimProcess(Timeline timeline, double rate) {
    this.timeline = timeline;
    this.origin = timeline.between(Duration.ZERO, Duration.ofDays(1));
    this.rate = rate;
  }

  public boolean isAlive() {
    return alive;
  }

  public boolean isFrozen() {
    return frozen;
  }

  public void kill() {
    alive = false;
    held.clear();
  }

  public void freeze() {
    frozen = true;
  }

  public void thaw() {
    frozen = false;
    while (alive && !held.isEmpty()) {
      held.remove().run();
    }
  }

  /** Runs a task now, or once the process is thawed, or never if it is dead. */
  public void deliver(Runnable task) {
    if (alive && frozen) {
      held.add(task);
    } else if (alive) {
      task.run();
    }
  }

  @Override
  public void execute(Runnable task) {
    timeline.afterNanos(TASK_NANOS, () -> deliver(task));
  }

  @Override
  public Cancellable after(Duration delay, Runnable task) {
    Timer timer = new Timer(task);
    timeline.afterNanos(TASK_NANOS + (long) (delay.toNanos() / rate), () -> deliver(timer));
    return timer;
  }

  @Override
  public Duration now() {
    return origin.plusNanos((long) (timeline.nanos() * rate));
  }

  @Override
  public Instant wallClock() {
    return EPOCH.plus(now()).plus(wallClockError);
  }

  /** Sets the wall clock forward or back. Timers are not affected. */
  public void stepWallClock(Duration by) {
    wallClockError = wallClockError.plus(by);
  }

  @Override
  public long random() {
    return timeline.random().nextLong();
  }

  private static final class Timer implements Runnable, Cancellable {
    private @Nullable Runnable task;

    Timer(Runnable task) {
      this.task = task;
    }

    @Override
    public void run() {
      if (task != null) {
        task.run();
      }
    }

    @Override
    public void cancel() {
      task = null;
    }
  }
}
