package io.fenceline.app.run;

import java.time.Duration;

/**
 * How patient a supervisor is.
 *
 * @param firstAnswer how long to wait for a node that knows, before the start
 * @param grace how long an active answer holds, from when it was asked for
 * @param killAfter the time between TERM and KILL
 */
public record Timings(Duration firstAnswer, Duration grace, Duration killAfter) {
  private static final Duration USUAL_INTERVAL = Duration.ofMillis(500);

  /** Several questions fit into the grace, so that one lost answer stops nothing. */
  Duration betweenQuestions() {
    Duration quarter = grace.dividedBy(4);
    return quarter.compareTo(USUAL_INTERVAL) < 0 ? quarter : USUAL_INTERVAL;
  }
}
