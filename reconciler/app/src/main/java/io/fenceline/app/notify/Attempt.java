package io.fenceline.app.notify;

import java.time.Duration;

/** How one request ended. A reason quotes neither the URL nor the reply, which may repeat it. */
sealed interface Attempt {
  record Delivered() implements Attempt {}

  /** The receiver objects to this very body, so sending it again would only hold up the rest. */
  record Refused(String reason) implements Attempt {}

  /**
   * It may work later.
   *
   * @param retryAfter what the receiver asked for, or zero
   */
  record Failed(String reason, Duration retryAfter) implements Attempt {
    Failed(String reason) {
      this(reason, Duration.ZERO);
    }
  }
}
