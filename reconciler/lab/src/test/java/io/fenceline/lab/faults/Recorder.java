package io.fenceline.lab.faults;

import io.fenceline.lab.faults.Event.Span;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** The run's one clock, and the history as it grows. Any thread may add to it. */
final class Recorder {
  private final long originNanos = System.nanoTime();
  private final Queue<Event> events = new ConcurrentLinkedQueue<>();

  long now() {
    return System.nanoTime() - originNanos;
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
