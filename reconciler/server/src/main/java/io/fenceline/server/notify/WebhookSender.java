package io.fenceline.server.notify;

import io.fenceline.support.HttpSender;
import io.fenceline.support.UserException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Posts one batch to a receiver for {@link DeliveryQueue}. The future completes within the
 * time-out, and reports a failure as its result.
 */
record WebhookSender(NotifyReceiver receiver, HttpSender http, Duration timeout) {
  private static final Set<Integer> BAD_BODY_STATUSES = Set.of(400, 413, 415, 422);

  CompletableFuture<DeliveryResult> post(EventBatch batch) {
    return CompletableFuture.completedFuture(batch)
        .thenApply(this::request)
        .thenCompose(request -> http.sendAsync(request, timeout))
        .thenApply(this::resultOf)
        .exceptionally(thrown -> failed(thrown.getCause()));
  }

  /** Only these two kinds of exception are known to quote neither the URL nor the reply. */
  private static DeliveryResult failed(@Nullable Throwable cause) {
    return new DeliveryResult.Failed(
        cause instanceof HttpSender.SendException || cause instanceof UserException
            ? String.valueOf(cause.getMessage())
            : "an internal error");
  }

  private HttpRequest request(EventBatch batch) {
    String body = receiver.style().body(batch);
    HttpRequest.Builder request =
        HttpRequest.newBuilder(receiver.address())
            .header("Content-Type", "application/json")
            .header("User-Agent", "fenceline")
            .POST(HttpRequest.BodyPublishers.ofString(body));
    NotifySecret keys = receiver.keys();
    if (keys != null) {
      long now = Instant.now().getEpochSecond();
      request
          .header("webhook-id", batch.id())
          .header("webhook-timestamp", Long.toString(now))
          .header("webhook-signature", NotificationSignature.of(keys, batch.id(), now, body));
    }
    return request.build();
  }

  private DeliveryResult resultOf(HttpResponse<Void> response) {
    int status = response.statusCode();
    if (status / 100 == 2) {
      return new DeliveryResult.Delivered();
    } else if (BAD_BODY_STATUSES.contains(status)) {
      return new DeliveryResult.Refused("status " + status);
    }
    return new DeliveryResult.Failed(
        "status " + status + receiver.style().explain(status),
        response
            .headers()
            .firstValue("Retry-After")
            .filter(seconds -> seconds.matches("[0-9]{1,9}"))
            .map(seconds -> Duration.ofSeconds(Long.parseLong(seconds)))
            .orElse(Duration.ZERO));
  }
}
