package io.fenceline.model.state;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Whether a site could be accepting writes.
 *
 * @param mayBeActive true from the moment the site could be running until it is proven durably
 *     fenced
 * @param proofFloor a reading that began before this tick is not proof
 * @param debt set while the site owes a fence
 * @param provedBy the number of the level that last proved it fenced
 * @param driftSince set from when a non-owner was found not fenced until it is proven fenced again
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
   * A fence that a site owes, because another site took over without durable proof that this one
   * was fenced.
   *
   * @param since fence attempts from this tick on count towards it
   * @param sparesPower true if it comes from a planned failover. The power is then left on for as
   *     long as the workload stays fenced
   */
  public record Debt(Tick since, Instant recordedAt, String cause, boolean sparesPower) {}
}
