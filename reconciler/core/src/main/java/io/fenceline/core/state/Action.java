package io.fenceline.core.state;

/** What a call asks of a target. */
public enum Action {
  CHECK,
  READINESS,
  POSITION,
  CATCH_UP,
  /** Asks a standby how much of the history it holds, to compare it with the others. */
  PROGRESS,
  /** Asks how a workload would return to standby. */
  ROUTE,
  FENCE,
  UNFENCE,
  /** Makes a fenced workload follow the owner. */
  STANDBY,
  /** The three calls of a dead-man switch, which its node makes by itself and never records. */
  ARM,
  RENEW,
  DISARM;

  /** Whether it changes the device, and so is claimed, journalled and read back. */
  public boolean changes() {
    return this == FENCE || this == UNFENCE || this == STANDBY;
  }

  public boolean onlyReads() {
    return !changes() && this != ARM && this != RENEW && this != DISARM;
  }

  /** Whether one of the two releases what the other holds. */
  public boolean opposes(Action other) {
    return changes() && other.changes() && (this == UNFENCE) != (other == UNFENCE);
  }
}
