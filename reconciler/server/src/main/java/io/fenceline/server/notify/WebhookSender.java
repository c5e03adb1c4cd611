package io.fenceline.server.notify;

import io.fenceline.support.UserException;
import java.net.ConnectException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;

/** Makes one request to a receiver. The future ends within the time-out, and never fails. */
record WebhookSender(NotifyReceiver receiver, HttpClient http, Duration timeout) {
  private static final Set<Integer> BAD_BODY_STATUSES = Set.of(400, 413, 415, 422);

  CompletableFuture<DeliveryResult> post(EventBatch batch) {
    HttpRequest request;
    try {
      request = request(batch);
    } catch (UserException e) {
      return CompletableFuture.completedFuture(
          new DeliveryResult.Failed(String.valueOf(e.getMessage())));
    }
    // A request's own time-out would end with the headers.
    var pending = http.sendAsync(request, HttpResponse.BodyHandlers.discarding());
    return pending
        .thenApply(WebhookSender::resultOf)
        .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .exceptionally(
            thrown -> {
              pending.cancel(true);
              return new DeliveryResult.Failed(reason(thrown));
            });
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

  private static DeliveryResult resultOf(HttpResponse<Void> response) {
    int status = response.statusCode();
    if (status / 100 == 2) {
      return new DeliveryResult.Delivered();
    } else if (BAD_BODY_STATUSES.contains(status)) {
      return new DeliveryResult.Refused("status " + status);
    }
    return new DeliveryResult.Failed(
        "status " + status + (status / 100 == 3 ? "; a redirect is never followed" : ""),
        response
            .headers()
            .firstValue("Retry-After")
            .filter(seconds -> seconds.matches("[0-9]{1,9}"))
            .map(seconds -> Duration.ofSeconds(Long.parseLong(seconds)))
            .orElse(Duration.ZERO));
  }

  private static String reason(Throwable thrown) {
    if (thrown instanceof TimeoutException || thrown instanceof HttpTimeoutException) {
      return "timed out";
    } else if (thrown instanceof SSLException) {
      return "TLS failed; for a private authority, give --notify-ca-file";
    } else if (thrown instanceof ConnectException) {
      return "cannot connect";
    }
    return thrown.getCause() == null ? "no HTTP reply" : reason(thrown.getCause());
  }
}
