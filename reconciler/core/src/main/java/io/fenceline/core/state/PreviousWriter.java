package io.fenceline.core.state;

import io.fenceline.core.plan.SiteName;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The site whose writes a change of owner has to carry over. It is the site that lost the plan,
 * unless that site was never promoted.
 *
 * @param extraLoss what a backed failover adds to {@code max_loss_seconds}: its own wait
 * @param overLimitSince when the loss limit was first found to be exceeded
 */
public record PreviousWriter(SiteName site, Duration extraLoss, @Nullable Tick overLimitSince) {
  public static PreviousWriter of(SiteName site) {
    return new PreviousWriter(site, Duration.ZERO, null);
  }
}
