package io.fenceline.sim.time;

import java.time.Duration;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;

/** One clock, one queue of events and one source of chance, so that a seed replays exactly. */
public final class Timeline {
  private final PriorityQueue<Event> events = new PriorityQueue<>();
  private final SplittableRandom random;
  private Runnable afterEachStep = () -> {};
  private long nowNanos;
  private long scheduled;

  public Timeline(long seed) {
    random = new SplittableRandom(seed);
  }

  public Duration now() {
    return Duration.ofNanos(nowNanos);
  }

  public long nanos() {
    return nowNanos;
  }

  public SplittableRandom random() {
    return random;
  }

  public Duration between(Duration least, Duration most) {
    return Duration.ofNanos(random.nextLong(least.toNanos(), most.toNanos() + 1));
  }

  public void after(Duration delay, Runnable task) {
    afterNanos(delay.toNanos(), task);
  }

  void afterNanos(long delay, Runnable task) {
    events.add(new Event(nowNanos + delay, scheduled++, task));
  }

  public void every(Duration interval, Runnable task) {
    after(
        interval,
        () -> {
          task.run();
          every(interval, task);
        });
  }

  public void afterEachStep(Runnable check) {
    afterEachStep = check;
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
        afterEachStep.run();
        return false;
      }
      Event next = events.remove();
      nowNanos = next.atNanos();
      next.task().run();
      afterEachStep.run();
    }
    return true;
  }

  private record Event(long atNanos, long order, Runnable task) implements Comparable<Event> {
    @Override
    public int compareTo(Event other) {
      return atNanos != other.atNanos
          ? Long.compare(atNanos, other.atNanos)
          : Long.compare(order, other.order);
    }
  }
}
