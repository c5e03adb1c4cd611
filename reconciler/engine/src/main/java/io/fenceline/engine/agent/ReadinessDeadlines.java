package io.fenceline.engine.agent;

import java.time.Duration;
import java.util.TreeMap;

/**
 * The moments by which this node's readiness checks should have ended. Each heartbeat says how far
 * the earliest is overdue, so that the leader can tell when an unchanged reading is merely stale.
 */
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
