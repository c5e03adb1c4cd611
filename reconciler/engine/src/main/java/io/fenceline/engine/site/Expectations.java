package io.fenceline.engine.site;

import java.time.Duration;
import java.util.TreeMap;

/** The moments by which readings should be in hand. The earliest is asked for with every report. */
final class Expectations {
  private final TreeMap<Duration, Integer> counts = new TreeMap<>();

  void add(Duration moment) {
    counts.merge(moment, 1, Integer::sum);
  }

  void remove(Duration moment) {
    counts.computeIfPresent(moment, (same, count) -> count == 1 ? null : count - 1);
  }

  Duration lateness(Duration now) {
    return counts.isEmpty() || counts.firstKey().compareTo(now) > 0
        ? Duration.ZERO
        : now.minus(counts.firstKey());
  }
}
