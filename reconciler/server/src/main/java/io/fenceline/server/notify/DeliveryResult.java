package io.fenceline.server.notify;

import java.time.Duration;

/**
 * How one request to a receiver ended. A reason is logged, so it quotes neither the secret URL nor
 * the reply, which may repeat the URL.
 */
sealed interface DeliveryResult {
  record Delivered() implements DeliveryResult {}

  /**
   * The receiver rejects this body. It is not retried, since that would only delay later events.
   */
  record Refused(String reason) implements DeliveryResult {}

  /**
   * The request failed, and is worth retrying.
   *
   * @param retryAfter what the receiver asked for, or zero
   */
  record Failed(String reason, Duration retryAfter) implements DeliveryResult {
    Failed(String reason) {
      this(reason, Duration.ZERO);
    }
  }
}
