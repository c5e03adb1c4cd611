package io.fenceline.sim.time;

import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;

/** One clock, one queue of events and one source of chance, so that a seed replays exactly. */
public final class Timeline {
  private record Event(long atNanos, long order, Runnable task) {}

  private final PriorityQueue<Event> events =
      new PriorityQueue<>(Comparator.comparingLong(Event::atNanos).thenComparingLong(Event::order));
  private final SplittableRandom random;
  private long nowNanos;
  private long scheduled;

  public Timeline(long seed) {
    random = new SplittableRandom(seed);
  }

  public Duration now() {
    return Duration.ofNanos(nowNanos);
  }

  public SplittableRandom random() {
    return random;
  }

  public Duration between(Duration least, Duration most) {
    return Duration.ofNanos(random.nextLong(least.toNanos(), most.toNanos() + 1));
  }

  public void after(Duration delay, Runnable task) {
    events.add(new Event(nowNanos + delay.toNanos(), scheduled++, task));
  }

  public void every(Duration interval, Runnable task) {
    after(
        interval,
        () -> {
          task.run();
          every(interval, task);
        });
  }

  public void run(Duration length) {
    runUntil(() -> false, length);
  }

  /** Returns whether the condition came to hold within the limit. */
  public boolean runUntil(BooleanSupplier condition, Duration limit) {
    long end = nowNanos + limit.toNanos();
    while (!condition.getAsBoolean()) {
      if (events.isEmpty() || events.element().atNanos() > end) {
        nowNanos = end;
        return false;
      }
      Event next = events.remove();
      nowNanos = next.atNanos();
      next.task().run();
    }
    return true;
  }
}
