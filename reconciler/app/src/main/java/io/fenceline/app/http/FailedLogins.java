package io.fenceline.app.http;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts the unknown tokens from each address, a minute at a time. */
final class FailedLogins {
  static final int ALLOWED = 10;
  static final Duration PERIOD = Duration.ofMinutes(1);

  /** Bounds the memory and the log. Further addresses share one count. */
  static final int MAX_ADDRESSES = 100;

  private static final Logger LOG = LoggerFactory.getLogger(FailedLogins.class);

  private final LongSupplier nanos;
  private final Map<String, Long> counts = new HashMap<>();
  private long beganNanos;

  FailedLogins(LongSupplier nanos) {
    this.nanos = nanos;
  }

  /** Counts a failure. If it is one too many, the result is how long the count still stands. */
  synchronized Optional<Duration> count(String address) {
    long now = nanos.getAsLong();
    if (counts.isEmpty() || now - beganNanos >= PERIOD.toNanos()) {
      counts.clear();
      beganNanos = now;
    }
    String source =
        counts.containsKey(address) || counts.size() < MAX_ADDRESSES ? address : "other addresses";
    long count = counts.merge(source, 1L, Long::sum);
    if (count == 1) {
      LOG.warn("a login from {} failed: the token is not known", source);
    } else if (count == ALLOWED + 1) {
      LOG.warn("more than {} logins from {} failed within a minute", ALLOWED, source);
    }
    return count > ALLOWED ? Optional.of(PERIOD.minusNanos(now - beganNanos)) : Optional.empty();
  }
}
