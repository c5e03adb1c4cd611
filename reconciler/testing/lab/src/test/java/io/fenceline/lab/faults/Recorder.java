package io.fenceline.lab.faults;

import io.fenceline.lab.faults.Event.Span;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** The run's one clock, and the history as it grows. Any thread may add to it. */
final class Recorder {
  private final long originNanos = System.nanoTime();
  private final Instant origin = Instant.now();
  private final Queue<Event> events = new ConcurrentLinkedQueue<>();

  long now() {
    return System.nanoTime() - originNanos;
  }

  /** The time of something that a node stamped with this machine's wall clock. */
  long timeOf(Instant instant) {
    return Duration.between(origin, instant).toNanos();
  }

  Span since(long start) {
    return new Span(start, now());
  }

  void add(Event event) {
    events.add(event);
  }

  List<Event> events() {
    return List.copyOf(events);
  }
}
