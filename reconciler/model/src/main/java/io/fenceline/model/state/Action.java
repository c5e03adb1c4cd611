package io.fenceline.model.state;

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
  DISARM,
  /** The four calls of a start gate, which its node also makes by itself. */
  INSTALL_GATE,
  PERMIT_STANDBY,
  PERMIT_PRIMARY,
  REMOVE_GATE,
  /** Puts back the restore policy that a host had before it was fenced. */
  RESTORE_POLICY,
  /**
   * Asks how long ago a standby was last in step with the owner. The node answers from its own
   * readings, without calling the device.
   */
  LAST_IN_STEP;

  /** Whether it changes the device, and so is claimed, journalled and read back. */
  public boolean changes() {
    return this == FENCE || this == UNFENCE || this == STANDBY;
  }

  public boolean onlyReads() {
    return switch (this) {
      case CHECK, READINESS, POSITION, CATCH_UP, PROGRESS, ROUTE, LAST_IN_STEP -> true;
      default -> false;
    };
  }

  /** Whether the two actions undo each other: one is UNFENCE, and the other is FENCE or STANDBY. */
  public boolean opposes(Action other) {
    return changes() && other.changes() && (this == UNFENCE) != (other == UNFENCE);
  }
}
