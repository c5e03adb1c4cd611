package io.fenceline.server.notify;

import java.time.Duration;

/** How one request ended. A reason quotes neither the URL nor the reply, which may repeat it. */
sealed interface DeliveryResult {
  record Delivered() implements DeliveryResult {}

  /** The receiver objects to this very body, so sending it again would only hold up the rest. */
  record Refused(String reason) implements DeliveryResult {}

  /**
   * It may work later.
   *
   * @param retryAfter what the receiver asked for, or zero
   */
  record Failed(String reason, Duration retryAfter) implements DeliveryResult {
    Failed(String reason) {
      this(reason, Duration.ZERO);
    }
  }
}
