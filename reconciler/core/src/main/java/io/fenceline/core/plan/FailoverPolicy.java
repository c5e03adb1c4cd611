package io.fenceline.core.plan;

import java.time.Duration;

/** When a failover starts by itself, and how far behind its destination may be. */
public record FailoverPolicy(
    boolean automatic, Duration detect, Duration cooldown, long maxLagBytes) {
  public static final FailoverPolicy DEFAULT =
      new FailoverPolicy(false, Duration.ofSeconds(5), Duration.ofSeconds(300), 1_048_576);
}
