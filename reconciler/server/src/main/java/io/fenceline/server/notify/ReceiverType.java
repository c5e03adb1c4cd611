package io.fenceline.server.notify;

import io.fenceline.engine.store.Json;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;

/** The kinds of receiver, with the body that each is sent and its rate limit. */
public enum ReceiverType {
  WEBHOOK(100, Duration.ZERO),
  /** Slack accepts one message a second, so each message sums up all the queued events. */
  SLACK(DeliveryQueue.MAX_QUEUED_EVENTS, Duration.ofSeconds(1));

  private final int maxEvents;
  private final int pauseMillis;

  ReceiverType(int maxEvents, Duration pause) {
    this.maxEvents = maxEvents;
    this.pauseMillis = (int) pause.toMillis();
  }

  int maxEvents() {
    return maxEvents;
  }

  Duration pause() {
    return Duration.ofMillis(pauseMillis);
  }

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** What a status means for this kind of receiver, to follow its number. */
  String explain(int status) {
    if (status / 100 == 3) {
      return "; a redirect is never followed";
    }
    if (this != SLACK) {
      return "";
    }
    return switch (status) {
      case 403 -> "; the webhook is revoked, or an admin forbids it to post in its channel";
      case 404 -> "; the webhook or its channel no longer exists, so create a new webhook";
      case 410 -> "; the webhook's channel is archived, so create a webhook for another";
      default -> "";
    };
  }

  String body(EventBatch batch) {
    return Json.MAPPER.writeValueAsString(
        this == WEBHOOK
            ? batch
            : Map.of(
                "text",
                batch.slackText(),
                "mrkdwn",
                false,
                "unfurl_links",
                false,
                "unfurl_media",
                false));
  }
}
