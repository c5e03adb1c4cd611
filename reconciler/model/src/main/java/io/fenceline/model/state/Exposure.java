package io.fenceline.model.state;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Whether a site could be accepting writes.
 *
 * @param proofFloor a reading that began before this proves nothing
 * @param provedBy the level that last proved it fenced
 * @param driftSince set from when it was found running unbidden until it is proven fenced
 */
public record Exposure(
    boolean mayBeActive,
    Tick proofFloor,
    @Nullable Debt debt,
    @Nullable Integer provedBy,
    @Nullable Tick driftSince) {
  /**
   * A fence that a site owes.
   *
   * @param since attempts from this tick on count towards it
   * @param sparesPower whether it comes from a planned failover, and so cuts no power for as long
   *     as the workload stays fenced
   */
  public record Debt(Tick since, Instant recordedAt, String cause, boolean sparesPower) {}

  public Exposure withMayBeActive(boolean value) {
    return new Exposure(value, proofFloor, debt, provedBy, driftSince);
  }

  public Exposure withProofFloor(Tick value) {
    return new Exposure(mayBeActive, value, debt, provedBy, driftSince);
  }

  public Exposure withDebt(@Nullable Debt value) {
    return new Exposure(mayBeActive, proofFloor, value, provedBy, driftSince);
  }

  public Exposure withProvedBy(@Nullable Integer value) {
    return new Exposure(mayBeActive, proofFloor, debt, value, driftSince);
  }

  public Exposure withDriftSince(@Nullable Tick value) {
    return new Exposure(mayBeActive, proofFloor, debt, provedBy, value);
  }
}
