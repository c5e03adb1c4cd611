package io.fenceline.model.state;

import io.fenceline.model.plan.SiteName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The site whose writes a change of owner has to carry over. It is the site that lost the plan,
 * unless that site was never promoted.
 *
 * @param granted when it was granted the plan, if its promotion never finished
 * @param extraLoss what a backed failover adds to {@code max_loss_seconds}: its own wait
 * @param overLimitSince when the loss limit was first found to be exceeded
 */
@RecordBuilder
public record PreviousWriter(
    SiteName site, @Nullable Tick granted, Duration extraLoss, @Nullable Tick overLimitSince)
    implements PreviousWriterBuilder.With {
  public static PreviousWriter of(SiteName site, @Nullable Tick granted) {
    return new PreviousWriter(site, granted, Duration.ZERO, null);
  }
}
