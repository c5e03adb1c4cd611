package io.fenceline.model.state;

import io.fenceline.model.plan.NodeName;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Data that the audit report needs about a turning point of a failover, and that could not be
 * worked out later.
 *
 * @param incarnation identifies the leader's process; empty if it is not known
 * @param monotonicSeconds that process's monotonic clock. Values from different processes cannot be
 *     compared
 * @param dataAtRisk set for a grant
 */
public record Milestone(
    Kind kind,
    @Nullable NodeName leader,
    String incarnation,
    Duration monotonicSeconds,
    @Nullable DataAtRisk dataAtRisk) {

  /** The turning points, in their order. */
  public enum Kind {
    REVOKED,
    GRANTED,
    ACTIVE
  }

  public boolean sharesClockWith(Milestone other) {
    return !incarnation.isEmpty() && incarnation.equals(other.incarnation);
  }
}
