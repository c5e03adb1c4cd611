package io.fenceline.sim.promises;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** Counts the moments within a sliding window. */
final class SlidingWindowCounter {
  private final long windowNanos;
  private final Deque<Long> moments = new ArrayDeque<>();

  SlidingWindowCounter(Duration window) {
    windowNanos = window.toNanos();
  }

  /** Returns how many the window now holds. */
  int add(long nanos) {
    moments.add(nanos);
    while (nanos - moments.element() > windowNanos) {
      moments.remove();
    }
    return moments.size();
  }

  void clear() {
    moments.clear();
  }
}
