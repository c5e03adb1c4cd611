package io.fenceline.driver;

/** What a device can do besides being checked. */
public enum Ability {
  /** Implements {@link Fence}. */
  FENCE,
  /** Implements {@link Standby}. */
  STANDBY,
  /** Implements {@link ReadinessSource}. */
  READINESS,
  /** Implements {@link Replication}. */
  REPLICATION,
  /** Implements {@link Deadman}. */
  DEADMAN
}
