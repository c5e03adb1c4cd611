package io.fenceline.review.bot;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;

/** When something that failed may be tried again: after a second, then twice as long each time. */
final class RetryBackoff {
  private static final Duration MIN_DELAY = Duration.ofSeconds(1);
  private static final Duration MAX_DELAY = Duration.ofMinutes(5);

  private final Supplier<Duration> clock;
  private Duration next = MIN_DELAY;
  private Duration until;

  RetryBackoff(Supplier<Duration> clock) {
    this.clock = clock;
    this.until = clock.get();
  }

  synchronized boolean isOver() {
    return clock.get().compareTo(until) >= 0;
  }

  synchronized void failed() {
    waitFor(next);
    next = Collections.min(List.of(next.multipliedBy(2), MAX_DELAY));
  }

  synchronized void succeeded() {
    next = MIN_DELAY;
  }

  synchronized void waitFor(Duration length) {
    until = Collections.max(List.of(until, clock.get().plus(length)));
  }
}
