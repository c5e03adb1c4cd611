package io.fenceline.core.status;

import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.model.command.OperationId;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Which operations a report is about. Every part that is given must hold.
 *
 * @param until the first moment that is left out
 */
public record ReportScope(
    @Nullable OperationId operation,
    @Nullable String tag,
    @Nullable Instant since,
    @Nullable Instant until) {

  boolean includes(OperationReport report) {
    return (operation == null || operation.equals(report.id()))
        && (tag == null || report.tags().contains(tag))
        && overlaps(report.began(), report.ended() == null ? Instant.MAX : report.ended());
  }

  public boolean includes(EvacuationStatus evacuation) {
    return !evacuation.dryRun()
        && (operation == null || operation.equals(evacuation.operation()))
        && (tag == null || tag.equals(evacuation.tag()))
        && overlaps(
            evacuation.began(), evacuation.ended() == null ? Instant.MAX : evacuation.ended());
  }

  /**
   * Whether a period overlaps the scope. Its ends may come from two leaders' clocks, in either
   * order.
   */
  boolean overlaps(Instant one, Instant other) {
    return (since == null || !one.isBefore(since) || !other.isBefore(since))
        && (until == null || one.isBefore(until) || other.isBefore(until));
  }

  public boolean coversOnlyAPeriod() {
    return operation == null && tag == null;
  }
}
