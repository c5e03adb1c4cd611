package io.fenceline.app.notify;

import io.fenceline.engine.records.Json;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;

/** What a receiver is sent, and how fast. */
public enum Style {
  WEBHOOK(100, Duration.ZERO),
  /** Slack takes a message a second, so each sums up all that is waiting. */
  SLACK(Courier.MOST_WAITING, Duration.ofSeconds(1));

  private final int mostEvents;
  private final int pauseMillis;

  Style(int mostEvents, Duration pause) {
    this.mostEvents = mostEvents;
    this.pauseMillis = (int) pause.toMillis();
  }

  int mostEvents() {
    return mostEvents;
  }

  Duration pause() {
    return Duration.ofMillis(pauseMillis);
  }

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  String body(Parcel parcel) {
    return Json.MAPPER.writeValueAsString(
        this == WEBHOOK
            ? parcel
            : Map.of("text", SlackText.of(parcel), "mrkdwn", false, "unfurl_links", false));
  }
}
