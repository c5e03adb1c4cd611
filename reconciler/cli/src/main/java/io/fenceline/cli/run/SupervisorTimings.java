package io.fenceline.cli.run;

import java.time.Duration;

/**
 * The time limits of {@code fenceline run}.
 *
 * @param startTimeout how long to wait for a node that knows, before the start
 * @param grace how long an active answer holds, from when it was asked for
 * @param killAfter the time between TERM and KILL
 */
public record SupervisorTimings(Duration startTimeout, Duration grace, Duration killAfter) {
  private static final Duration DEFAULT_POLL_INTERVAL = Duration.ofMillis(500);

  /**
   * At least four polls fit into the grace period, so one lost response does not stop the command.
   */
  Duration pollInterval() {
    Duration quarter = grace.dividedBy(4);
    return quarter.compareTo(DEFAULT_POLL_INTERVAL) < 0 ? quarter : DEFAULT_POLL_INTERVAL;
  }
}
