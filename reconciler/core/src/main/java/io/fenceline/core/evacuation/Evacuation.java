package io.fenceline.core.evacuation;

import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * One evacuation, without its plans: {@link EvacuationManifest} lists those, and each has an {@link
 * PlanResult}.
 *
 * @param detail why it ended early; otherwise empty
 * @param warnings about plans that it had to leave out
 */
public record Evacuation(
    Origin origin,
    EvacuationOrder order,
    int plans,
    State state,
    String detail,
    List<Finding> warnings,
    Instant began,
    Instant changed) {

  /** How long it goes on with no plan on its way. Past this, a move would be a surprise. */
  public static final Duration IDLE_TIMEOUT = Duration.ofMinutes(10);

  /** Where it stands. Once it has ended, it starts and releases no failover. */
  public enum State {
    RUNNING,
    /** No plan is on its way, and some are revoked. It goes on if one of those does. */
    BLOCKED,
    COMPLETED,
    /** It did all that it could, and some plans did not move. */
    INCOMPLETE,
    CANCELLED,
    /** It was run again. */
    SUPERSEDED,
    /** Its patience ran out, or the store went back in time. */
    EXPIRED;

    public boolean isOpen() {
      return this == RUNNING || this == BLOCKED;
    }
  }

  public OperationId id() {
    return origin.id();
  }

  public Evacuation entering(State next, String why, Instant now) {
    return new Evacuation(origin, order, plans, next, why, warnings, began, now);
  }
}
