package io.fenceline.server.metrics;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Milestone;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Measures the time from a revoke until the new owner is active, from the history entries that this
 * node commits as the leader. Only the leader loop uses it.
 */
final class FailoverTimes {
  private record Revoke(Generation generation, Duration at) {}

  private final Map<PlanName, Revoke> open = new HashMap<>();

  /** The time since the revoke, if this entry ends a change of owner that this node began. */
  Optional<Duration> after(PlanName plan, HistoryEntry entry) {
    Milestone milestone = entry.milestone();
    if (milestone == null || milestone.kind() == Milestone.Kind.GRANTED) {
      return Optional.empty();
    }
    Optional<Revoke> earlier = Optional.ofNullable(open.remove(plan));
    if (milestone.kind() == Milestone.Kind.ACTIVE) {
      return earlier
          .filter(revoke -> revoke.generation().equals(entry.generation()))
          .map(revoke -> milestone.monotonicSeconds().minus(revoke.at()));
    }
    // A revoke without an owner means that one failover has replaced another. The outage is still
    // timed from the first revoke.
    Duration began =
        earlier
            .filter(revoke -> entry.site() == null)
            .filter(revoke -> revoke.generation().next().equals(entry.generation()))
            .map(Revoke::at)
            .orElse(milestone.monotonicSeconds());
    open.put(plan, new Revoke(entry.generation(), began));
    return Optional.empty();
  }
}
