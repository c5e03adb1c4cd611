package io.fenceline.engine.agent;

import java.time.Duration;
import java.util.TreeMap;

/** The moments by which readings should be in hand. The earliest is asked for with every report. */
final class ReadinessDeadlines {
  private final TreeMap<Duration, Integer> counts = new TreeMap<>();

  void add(Duration deadline) {
    counts.merge(deadline, 1, Integer::sum);
  }

  void remove(Duration deadline) {
    counts.computeIfPresent(deadline, (same, count) -> count == 1 ? null : count - 1);
  }

  Duration lateness(Duration now) {
    return counts.isEmpty() || counts.firstKey().compareTo(now) > 0
        ? Duration.ZERO
        : now.minus(counts.firstKey());
  }
}
