package io.fenceline.cli.run;

import java.time.Duration;

/**
 * How patient a supervisor is.
 *
 * @param startTimeout how long to wait for a node that knows, before the start
 * @param grace how long an active answer holds, from when it was asked for
 * @param killAfter the time between TERM and KILL
 */
public record SupervisorTimings(Duration startTimeout, Duration grace, Duration killAfter) {
  private static final Duration DEFAULT_POLL_INTERVAL = Duration.ofMillis(500);

  /** Several questions fit into the grace, so that one lost answer stops nothing. */
  Duration pollInterval() {
    Duration quarter = grace.dividedBy(4);
    return quarter.compareTo(DEFAULT_POLL_INTERVAL) < 0 ? quarter : DEFAULT_POLL_INTERVAL;
  }
}
