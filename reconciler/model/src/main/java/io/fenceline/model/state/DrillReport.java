package io.fenceline.model.state;

import io.fenceline.driver.Progress;
import io.fenceline.model.command.OperationId;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a drill's node has done so far. Each report replaces the one before, so none needs to
 * arrive.
 *
 * @param totalBytes an estimate of the copy's size; zero if there is none
 * @param lag null until it is measured, and if the driver cannot
 * @param access how to connect to the promoted copy
 * @param failure why the drill could not go on. A check that fails does not stop it
 * @param removalProblem why the copy is still on the host. The node keeps trying
 */
@RecordBuilder
public record DrillReport(
    OperationId drill,
    Step step,
    long doneBytes,
    long totalBytes,
    @Nullable Duration lag,
    @Nullable Duration copyTime,
    @Nullable Duration promotionTime,
    @Nullable String access,
    List<DrillResult.Item> checks,
    @Nullable String failure,
    @Nullable String removalProblem)
    implements DrillReportBuilder.With {

  /** The steps, in order. A drill that fails or is cancelled goes straight to REMOVING. */
  public enum Step {
    /** The node has not reported yet. */
    REQUESTED,
    /** The node runs one drill at a time, and another is ahead. */
    WAITING,
    COPYING,
    PROMOTING,
    CHECKING,
    KEPT,
    REMOVING,
    REMOVED
  }

  public static DrillReport requested(OperationId drill) {
    return new DrillReport(
        drill, Step.REQUESTED, 0, 0, null, null, null, null, List.of(), null, null);
  }

  public Progress copyProgress() {
    return new Progress("copying the standby", doneBytes, totalBytes);
  }
}
