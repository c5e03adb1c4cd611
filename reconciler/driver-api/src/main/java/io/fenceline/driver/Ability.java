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
  /** Implements {@link SynchronousCommit}. */
  SYNCHRONOUS_COMMIT,
  /** Implements {@link ReplicationUpkeep}. */
  REPLICATION_UPKEEP,
  /** Implements {@link Switchover}. */
  SWITCHOVER,
  /** Implements {@link StandbyStart}. */
  STANDBY_START,
  /** Implements {@link Deadman}. */
  DEADMAN,
  /** Implements {@link StartGate}. */
  START_GATE,
  /** Implements {@link Restartable}. */
  RESTART,
  /** Implements {@link PowerRestore}. */
  POWER_RESTORE,
  /**
   * Its check and its readiness cost so little that the site's own node repeats them every second.
   */
  CHEAP_READS,
  /** A probe that can tell a primary from a standby, and answers {@link Reading#primary}. */
  TELLS_ROLE,
  /** Implements {@link RouteDevice}. */
  ROUTE,
  /** Implements {@link HoldableRoute}. */
  ROUTE_HOLD,
  /** Implements {@link SiteRoute}. */
  ROUTE_AT_SITE,
  /** A route that uses {@link RouteDestination#host}, so every site must have an endpoint. */
  ROUTE_NEEDS_ENDPOINT,
  /**
   * A route that publishes the owner's host in DNS. Every endpoint must have the same port, and an
   * address or a full host name.
   */
  ROUTE_IN_DNS,
  /** A route that is told the plan at each call, so several plans may use the same settings. */
  ROUTE_PER_PLAN,
  /** Implements {@link Drillable}. */
  DRILL,
  /** A drill can also run checks that are SQL. */
  DRILL_SQL
}
