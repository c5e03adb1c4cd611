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

  String body(EventBatch batch) {
    return Json.MAPPER.writeValueAsString(
        this == WEBHOOK
            ? batch
            : Map.of("text", batch.slackText(), "mrkdwn", false, "unfurl_links", false));
  }
}
