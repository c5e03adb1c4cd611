package io.fenceline.model.plan;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.util.Objects;

/**
 * When a failover starts by itself, and how far behind its destination may be.
 *
 * @param maxLoss the longest time since the destination was last seen in step with the owner
 */
@RecordBuilder
public record FailoverPolicy(
    boolean automatic, Duration detect, Duration cooldown, long maxLagBytes, Duration maxLoss)
    implements FailoverPolicyBuilder.With {
  private static final Duration DEFAULT_DETECT = Duration.ofSeconds(5);

  public static final FailoverPolicy DEFAULT =
      new FailoverPolicy(
          false,
          DEFAULT_DETECT,
          Duration.ofMinutes(5),
          1_048_576,
          MaxLoss.defaultFor(DEFAULT_DETECT));

  public FailoverPolicy {
    // Format 1 has no such field.
    maxLoss = Objects.requireNonNullElse(maxLoss, MaxLoss.defaultFor(detect));
  }
}
