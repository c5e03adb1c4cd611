package io.fenceline.core.status;

import io.fenceline.model.plan.PlanName;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One plan's part of a report.
 *
 * @param events what happened outside any operation; only in the report of a period
 * @param gaps why something that belongs here may be missing
 */
public record PlanReport(
    PlanName plan,
    List<OperationReport> operations,
    List<OperationReport.Entry> events,
    List<Gap> gaps) {

  /**
   * A part of the history that could not be searched.
   *
   * @param before nothing after this moment is missing; null if anything may be
   */
  public record Gap(Kind kind, @Nullable Instant before, String message) {
    /** The causes. */
    public enum Kind {
      TRIMMED,
      STORE_LOST,
      UNREADABLE
    }
  }

  public boolean hasContent() {
    return !operations.isEmpty() || !events.isEmpty() || !gaps.isEmpty();
  }
}
