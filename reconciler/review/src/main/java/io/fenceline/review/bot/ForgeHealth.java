package io.fenceline.review.bot;

import io.fenceline.review.forge.ForgeException;
import io.fenceline.support.Printable;
import java.time.Duration;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs and counts failed calls to the forge. A rate limit applies to the token, so it pauses both
 * jobs.
 */
final class ForgeHealth {
  private static final Logger LOG = LoggerFactory.getLogger(ForgeHealth.class);

  private final RetryBackoff rateLimit;
  private final Runnable count;

  ForgeHealth(Supplier<Duration> clock, Runnable count) {
    this.rateLimit = new RetryBackoff(clock);
    this.count = count;
  }

  boolean mayCall() {
    return rateLimit.isOver();
  }

  void failed(String doing, Exception cause) {
    count.run();
    if (cause instanceof ForgeException refusal) {
      refusal.retryAfter().ifPresent(rateLimit::waitFor);
    }
    if (cause instanceof RuntimeException) {
      LOG.error("cannot {}", doing, cause);
    } else {
      LOG.warn("cannot {}: {}", doing, Printable.line(String.valueOf(cause.getMessage())));
    }
  }
}
