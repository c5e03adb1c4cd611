package io.fenceline.model.plan;

import java.time.Duration;

/**
 * How often fences are checked and retried, and what is done about drift.
 *
 * @param retry between attempts while a device does not answer
 * @param backoff between attempts after a device answered and failed
 */
public record Fencing(
    Duration recheck, Duration retry, Duration backoff, OnDrift onDrift, SelfFence selfFence) {
  public static final Fencing DEFAULT =
      new Fencing(
          Duration.ofSeconds(60),
          Duration.ofSeconds(5),
          Duration.ofSeconds(60),
          OnDrift.DEMOTE,
          SelfFence.OFF);

  /** What to do about a non-owner that is found running, from the mildest to the strongest. */
  public enum OnDrift {
    ALERT,
    /** Fences its workload level, if the owner is known to hold the real data. Never cuts power. */
    DEMOTE,
    FENCE
  }
}
