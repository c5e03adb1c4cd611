package io.fenceline.engine.api;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a restore did, or would do.
 *
 * @param taken when the backup was taken
 * @param commit the backup's accepted commit
 * @param commitRestored whether that became the accepted one, as the store had none
 * @param historyRecords how many the store lacked
 */
public record RestoreReport(
    Outcome outcome,
    String message,
    Instant taken,
    @Nullable String commit,
    boolean commitRestored,
    long historyRecords,
    List<RestoredPlan> plans) {

  /** Only RESTORED has changed anything. */
  public enum Outcome {
    RESTORED,
    DRY_RUN,
    /** The store has live plans, and the restore was not forced. */
    REFUSED
  }

  /**
   * One plan.
   *
   * @param before its state in the store, if it had one
   * @param ownerInBackup who owned it then, and may well not now
   */
  public record RestoredPlan(
      PlanName plan,
      @Nullable Phase before,
      Phase state,
      Generation generation,
      boolean inBackup,
      @Nullable SiteName ownerInBackup,
      List<String> notes) {}
}
