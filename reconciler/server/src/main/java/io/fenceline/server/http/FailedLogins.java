package io.fenceline.server.http;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts the unknown tokens from each address, a minute at a time. */
final class FailedLogins {
  static final int ALLOWED_PER_PERIOD = 10;
  static final Duration PERIOD = Duration.ofMinutes(1);

  /** Limits memory and log lines during a flood. All further addresses share one count. */
  static final int MAX_ADDRESSES = 100;

  private static final Logger LOG = LoggerFactory.getLogger(FailedLogins.class);

  private final LongSupplier nanos;
  private final Map<String, Long> counts = new HashMap<>();
  private long periodStartNanos;

  FailedLogins(LongSupplier nanos) {
    this.nanos = nanos;
  }

  /** Counts a failed login. If the address is over its limit, returns the time until the reset. */
  synchronized Optional<Duration> count(String address) {
    long now = nanos.getAsLong();
    if (counts.isEmpty() || now - periodStartNanos >= PERIOD.toNanos()) {
      counts.clear();
      periodStartNanos = now;
    }
    String source =
        counts.containsKey(address) || counts.size() < MAX_ADDRESSES ? address : "other addresses";
    long count = counts.merge(source, 1L, Long::sum);
    if (count == 1) {
      LOG.warn("a login from {} failed: the token is not known", source);
    } else if (count == ALLOWED_PER_PERIOD + 1) {
      LOG.warn("more than {} logins from {} failed within a minute", ALLOWED_PER_PERIOD, source);
    }
    return count > ALLOWED_PER_PERIOD
        ? Optional.of(PERIOD.minusNanos(now - periodStartNanos))
        : Optional.empty();
  }
}
