package io.fenceline.model.state;

import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One line of a plan's history, written in the transaction of the change that it tells of.
 *
 * @param tick the commit of the plan's state that wrote it; entries of one tick keep their order
 * @param tag its operation's; empty for none
 * @param evidence the readings that it rests on
 * @param finding the obstacle or failure that the message describes, with its remedies as data
 * @param drill set in the entry that ends a drill with a result
 */
@RecordBuilder
public record HistoryEntry(
    Tick tick,
    Instant at,
    Event event,
    String message,
    @Nullable SiteName site,
    String who,
    String why,
    @Nullable OperationId operation,
    String tag,
    String commit,
    Generation generation,
    List<String> evidence,
    @Nullable Milestone milestone,
    @Nullable Finding finding,
    @Nullable DrillResult drill)
    implements HistoryEntryBuilder.With {

  public HistoryEntry {
    tag = Objects.requireNonNullElse(tag, "");
  }

  /** What happened. An accepted operation ends with exactly one COMPLETED or FAILED. */
  public enum Event {
    CREATED,
    APPLIED,
    HELD,
    ORPHANED,
    RETIRED,
    MOVE_REFUSED,
    STARTED,
    PROGRESS,
    COMPLETED,
    FAILED,
    SHIELD_RAISED,
    SHIELD_LOWERED,
    REVOKED,
    FENCED,
    BLOCKED,
    ATTESTED,
    DATA_LOSS_ACCEPTED,
    GRANTED,
    PROMOTION_STUCK,
    DEBT_RECORDED,
    DEBT_CLEARED,
    DRIFT,
    MISWIRED,
    LATE_CALL,
    STOPPED,
    RUNNING,
    FROZEN,
    RESTORED,
    MARK_ENDED,
    ARMED,
    DISARMED,
    SELF_FENCED,
    DECOMMISSIONED,
    IN_SYNC,
    OUT_OF_SYNC,
    ROUTE_POINTED,
    ROUTE_FAILED,
    RELAXED
  }
}
