package io.fenceline.model.state;

import io.fenceline.model.plan.NodeName;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a report needs of a turning point in a change of owner, and could not work out later.
 *
 * @param incarnation the leader's process; empty if it is not known
 * @param monotonicSeconds its monotonic clock, which compares only within one incarnation
 * @param dataAtRisk of a grant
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
