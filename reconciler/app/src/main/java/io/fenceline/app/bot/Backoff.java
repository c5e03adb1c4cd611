package io.fenceline.app.bot;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;

/** When something that failed may be tried again: after a second, then twice as long each time. */
final class Backoff {
  private static final Duration SHORTEST = Duration.ofSeconds(1);
  private static final Duration LONGEST = Duration.ofMinutes(5);

  private final Supplier<Duration> clock;
  private Duration next = SHORTEST;
  private Duration until;

  Backoff(Supplier<Duration> clock) {
    this.clock = clock;
    this.until = clock.get();
  }

  synchronized boolean isOver() {
    return clock.get().compareTo(until) >= 0;
  }

  synchronized void failed() {
    waitFor(next);
    next = Collections.min(List.of(next.multipliedBy(2), LONGEST));
  }

  synchronized void succeeded() {
    next = SHORTEST;
  }

  synchronized void waitFor(Duration length) {
    until = Collections.max(List.of(until, clock.get().plus(length)));
  }
}
