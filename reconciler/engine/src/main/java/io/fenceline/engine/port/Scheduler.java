package io.fenceline.engine.port;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executor;

/** One event loop and its clocks. Its tasks run one at a time; any thread may submit one. */
public interface Scheduler extends Executor {
  Cancellable after(Duration delay, Runnable task);

  /** Monotonic time from an arbitrary origin, the same on all of a node's loops. */
  Duration now();

  /** For people to read. Nothing is ordered by it. */
  Instant wallClock();

  /** Unpredictable outside a simulation; any thread may call it. */
  long random();
}
