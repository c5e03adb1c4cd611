package io.fenceline.review.forge;

import java.net.http.HttpHeaders;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.Optional;

/** Tells a rate limit from other refusals, and how long it lasts. */
final class RateLimit {
  private static final long DEFAULT_SECONDS = 60;
  private static final long MAX_SECONDS = 3600;

  private RateLimit() {}

  static Optional<Duration> of(int status, HttpHeaders headers, String message) {
    // Reset times are on the forge's clock, which need not agree with ours.
    long now = date(headers, "date").orElseGet(() -> Instant.now().getEpochSecond());
    Optional<Long> asked =
        number(headers, "retry-after").or(() -> date(headers, "retry-after").map(at -> at - now));
    // Every GitHub reply has a reset time. It counts only once nothing remains.
    boolean spent = quota(headers, "remaining").filter(left -> left == 0).isPresent();
    boolean limited =
        switch (status) {
          case 429 -> true;
          case 403 ->
              asked.isPresent() || spent || message.toLowerCase(Locale.ROOT).contains("rate limit");
          case 503 -> asked.isPresent();
          default -> false;
        };
    if (!limited) {
      return Optional.empty();
    }
    long seconds =
        asked
            .or(() -> quota(headers, "reset").filter(at -> spent).map(at -> at - now))
            .orElse(DEFAULT_SECONDS);
    return Optional.of(Duration.ofSeconds(Math.max(1, Math.min(seconds, MAX_SECONDS))));
  }

  /** GitHub's header, or GitLab's. */
  private static Optional<Long> quota(HttpHeaders headers, String part) {
    return number(headers, "x-ratelimit-" + part).or(() -> number(headers, "ratelimit-" + part));
  }

  private static Optional<Long> number(HttpHeaders headers, String name) {
    return headers.firstValue(name).filter(text -> text.matches("[0-9]{1,18}")).map(Long::valueOf);
  }

  private static Optional<Long> date(HttpHeaders headers, String name) {
    try {
      return headers
          .firstValue(name)
          .map(text -> ZonedDateTime.parse(text, DateTimeFormatter.RFC_1123_DATE_TIME))
          .map(ZonedDateTime::toEpochSecond);
    } catch (DateTimeParseException e) {
      return Optional.empty();
    }
  }
}
