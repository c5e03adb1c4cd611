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

  /**
   * An evacuation expires after this long with no plan moving. By then the operator may have left,
   * and would not expect a plan to move.
   */
  public static final Duration IDLE_TIMEOUT = Duration.ofMinutes(10);

  /** Its state. Once it has ended, it starts no failover, and lets no waiting one go on. */
  public enum State {
    RUNNING,
    /** No plan is moving, and some are revoked and blocked. It goes on if one of those does. */
    BLOCKED,
    COMPLETED,
    /** It did all that it could, and some plans did not move. */
    INCOMPLETE,
    CANCELLED,
    /** A later run of the same evacuation has replaced it. */
    SUPERSEDED,
    /** It was idle for {@link #IDLE_TIMEOUT}, or the store was restored to an earlier state. */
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
