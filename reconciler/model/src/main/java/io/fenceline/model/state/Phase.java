package io.fenceline.model.state;

/**
 * The stage of a plan's life. The package documentation of {@code core.failover} shows the
 * transitions.
 */
public enum Phase {
  /** Not adopted yet. */
  PENDING,
  ACTIVE,
  /** Revoked; the other sites are being fenced. */
  FENCING,
  /** Revoked, and everything has been tried once without success. */
  BLOCKED,
  /** Granted; the new owner is being unfenced. */
  PROMOTING,
  /** The owner is durably fenced. */
  STOPPED,
  /** The store cannot be trusted to know the owner. */
  FROZEN,
  /** Ended. The record remains so that the generation is remembered. */
  RETIRED;

  /** Whether the owner has been promoted, and no failover has revoked it. */
  public boolean isSettled() {
    return this == ACTIVE || this == STOPPED;
  }
}
