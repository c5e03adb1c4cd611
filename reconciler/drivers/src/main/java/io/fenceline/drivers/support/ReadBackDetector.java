package io.fenceline.drivers.support;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.Outcome;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Recognises the check that the engine makes directly after a change. A failover waits for that
 * check, so a driver skips optional requests in it, such as reading the host's GUID.
 */
public final class ReadBackDetector {
  private static final Duration WINDOW = Duration.ofSeconds(1);

  private final AtomicReference<Deadline> expectedBy = new AtomicReference<>(past());

  /** Notes a change's outcome, and returns it. */
  public Outcome expectAfter(Outcome change) {
    expectedBy.set(change.kind() == Outcome.Kind.DONE ? Deadline.after(WINDOW) : past());
    return change;
  }

  /** Whether the check now starting is the read-back. True at most once for each change. */
  public boolean consume() {
    return !expectedBy.getAndSet(past()).expired();
  }

  private static Deadline past() {
    return Deadline.after(Duration.ZERO);
  }
}
