package io.fenceline.model.state;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Whether a site could be accepting writes.
 *
 * @param proofFloor a reading that began before this proves nothing
 * @param provedBy the level that last proved it fenced
 * @param driftSince set from when it was found running unbidden until it is proven fenced
 */
@RecordBuilder
public record Exposure(
    boolean mayBeActive,
    Tick proofFloor,
    @Nullable Debt debt,
    @Nullable Integer provedBy,
    @Nullable Tick driftSince)
    implements ExposureBuilder.With {
  /**
   * A fence that a site owes.
   *
   * @param since attempts from this tick on count towards it
   * @param sparesPower whether it comes from a planned failover, and so cuts no power for as long
   *     as the workload stays fenced
   */
  public record Debt(Tick since, Instant recordedAt, String cause, boolean sparesPower) {}
}
