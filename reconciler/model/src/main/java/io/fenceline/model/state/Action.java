package io.fenceline.model.state;

/**
 * What a device call asks of a target. It is stored, so see "Changing what is stored" in
 * docs/design/store.md before you add one.
 */
public enum Action {
  /** Asks whether the target is fenced. */
  CHECK(Effect.READ),
  /** Asks a standby whether it could be promoted, and how far behind it is. */
  READINESS(Effect.READ),
  /** Asks a fenced workload for the last position that it wrote. */
  POSITION(Effect.READ),
  /**
   * Waits for a standby to reach a position. It may point the standby at another source for that,
   * but it fences and unfences nothing and is safe to repeat, so it is run like a read.
   */
  CATCH_UP(Effect.READ),
  /** Asks a standby how much of the history it holds, to compare it with the others. */
  PROGRESS(Effect.READ),
  /** Asks how a workload would return to standby. */
  ROUTE(Effect.READ),
  FENCE(Effect.FENCE_CHANGE),
  UNFENCE(Effect.FENCE_CHANGE),
  /**
   * Starts a fenced workload as a standby. With a position, it is the source of a catch-up, and
   * must be able to send its history up to there.
   */
  START_STANDBY(Effect.FENCE_CHANGE),
  /** Makes a fenced workload follow the owner. */
  STANDBY(Effect.FENCE_CHANGE),
  /** Reserves the storage of a workload that has no data, so that a standby can be built there. */
  SEAL_EMPTY(Effect.FENCE_CHANGE),
  /** Asks whether a workload would come back after a restart. */
  CHECK_RESTART(Effect.READ),
  /** Stops a workload and starts it again, in the role that it has. */
  RESTART(Effect.INTERRUPTION),
  /** Asks the owner what prevents a planned failover, and what a move does not carry. */
  CHECK_SWITCHOVER(Effect.READ),
  /** Has the owner do what it can of a clean stop while it still serves. */
  PREPARE_SWITCHOVER(Effect.HARMLESS_CHANGE),
  /** Has a former owner archive the log that it left unarchived. */
  FINISH_ARCHIVING(Effect.HARMLESS_CHANGE),
  /**
   * The routine check of the owner's commits. The node carries it out with the next two, and its
   * result is a {@link CommitReport}.
   */
  WATCH_COMMITS(Effect.READ),
  READ_COMMITS(Effect.READ),
  APPLY_REQUIRED(Effect.NODES_OWN),
  /** Routine work on a workload's replication, such as keeping its slots. */
  MAINTAIN_REPLICATION(Effect.HARMLESS_CHANGE),
  /** A route's report to the leader. The node makes it from the next five. */
  WATCH_ROUTE(Effect.READ),
  READ_ROUTE(Effect.READ),
  POINT_ROUTE(Effect.NODES_OWN),
  WITHDRAW_ROUTE(Effect.NODES_OWN),
  HOLD_ROUTE(Effect.NODES_OWN),
  RELEASE_ROUTE(Effect.NODES_OWN),
  /** A drill's report to the leader. The node makes it from the next five. */
  WATCH_DRILL(Effect.READ),
  MEASURE_LAG(Effect.READ),
  MAKE_COPY(Effect.NODES_OWN),
  PROMOTE_COPY(Effect.NODES_OWN),
  CHECK_COPY(Effect.NODES_OWN),
  REMOVE_COPY(Effect.NODES_OWN),
  /** The three calls of a dead-man switch. */
  ARM(Effect.NODES_OWN),
  RENEW(Effect.NODES_OWN),
  DISARM(Effect.NODES_OWN),
  /** The four calls of a start gate. */
  INSTALL_GATE(Effect.NODES_OWN),
  PERMIT_STANDBY(Effect.NODES_OWN),
  PERMIT_PRIMARY(Effect.NODES_OWN),
  REMOVE_GATE(Effect.NODES_OWN),
  /** Puts back the restore policy that a host had before it was fenced. */
  RESTORE_POLICY(Effect.HARMLESS_CHANGE),
  /**
   * Asks how long ago a standby was last in step with the owner. The node answers from its own
   * readings, without calling the device.
   */
  LAST_IN_STEP(Effect.READ);

  /** What an action does to its device, which decides how carefully a call of it is run. */
  public enum Effect {
    /** It may run twice, and also for a plan that is only observed. */
    READ,
    /**
     * It changes whether a target is fenced. The call is claimed by one process, journalled and
     * read back. It is never in flight together with an {@link Action#opposes opposite} one, and is
     * withdrawn when no rule wants it.
     */
    FENCE_CHANGE,
    /**
     * It stops a workload for a time, and leaves it as fenced or unfenced as it was. The call is
     * run like a {@link #FENCE_CHANGE}, but no other call waits for it: the driver gives way to
     * them.
     */
    INTERRUPTION,
    /**
     * It changes something that no promise rests on. The call is not claimed or withdrawn, so it
     * must do no harm if it runs twice or late.
     */
    HARMLESS_CHANGE,
    /** The node makes the call by itself. The leader never asks for it, and it is not stored. */
    NODES_OWN
  }

  private final Effect effect;

  Action(Effect effect) {
    this.effect = effect;
  }

  public Effect effect() {
    return effect;
  }

  /** Whether its call is claimed, journalled and read back. */
  public boolean changes() {
    return effect == Effect.FENCE_CHANGE || effect == Effect.INTERRUPTION;
  }

  public boolean onlyReads() {
    return effect == Effect.READ;
  }

  /** Whether the two actions undo each other: one is UNFENCE, and the other is any other change. */
  public boolean opposes(Action other) {
    return effect == Effect.FENCE_CHANGE
        && other.effect == Effect.FENCE_CHANGE
        && (this == UNFENCE) != (other == UNFENCE);
  }
}
