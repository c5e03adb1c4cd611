package io.fenceline.model.plan;

import java.time.Duration;

/**
 * How {@code max_loss_seconds} depends on {@code detect_seconds}. The time that it takes to detect
 * a failure counts towards the limit, so a limit that is too close to it is never met.
 */
public final class MaxLoss {
  private static final Duration MIN_DEFAULT = Duration.ofSeconds(30);
  private static final Duration DEFAULT_MARGIN = Duration.ofSeconds(25);

  /** Covers the age of the last reading, the last probe and the reads before the revoke. */
  private static final Duration MIN_MARGIN = Duration.ofSeconds(5);

  private MaxLoss() {}

  /** The limit of a plan that sets none. */
  public static Duration defaultFor(Duration detect) {
    Duration limit = detect.plus(DEFAULT_MARGIN);
    return limit.compareTo(MIN_DEFAULT) > 0 ? limit : MIN_DEFAULT;
  }

  /** The lowest limit that an automatic failover can meet. */
  public static Duration minimumFor(Duration detect) {
    return detect.plus(MIN_MARGIN);
  }
}
