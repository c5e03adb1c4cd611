package io.fenceline.review.forge;

import java.net.http.HttpHeaders;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * What a forge answered.
 *
 * @param json a missing node if the body is not JSON
 * @param message a refusal's own words, fit to be shown
 */
record ForgeReply(
    RequestPurpose purpose, int status, HttpHeaders headers, JsonNode json, String message) {
  private static final long DEFAULT_WAIT_SECONDS = 60;
  private static final long MAX_WAIT_SECONDS = 3600;

  boolean isSuccess() {
    return status / 100 == 2;
  }

  /** Forges answer 404 for what a token may not see. */
  boolean isDenied() {
    return status == 401 || status == 403 || status == 404;
  }

  boolean hasNextPage() {
    return headers.allValues("link").stream().anyMatch(link -> link.contains("rel=\"next\""))
        || !headers.firstValue("x-next-page").orElse("").isBlank();
  }

  /** How long to wait, if this reply is a rate limit and not some other refusal. */
  Optional<Duration> rateLimit() {
    // Reset times are on the forge's clock, which need not agree with ours.
    long now = date("date").orElseGet(() -> Instant.now().getEpochSecond());
    Optional<Long> asked = number("retry-after").or(() -> date("retry-after").map(at -> at - now));
    // Every GitHub reply has a reset time. It counts only once nothing remains.
    boolean spent = quota("remaining").filter(left -> left == 0).isPresent();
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
            .or(() -> quota("reset").filter(at -> spent).map(at -> at - now))
            .orElse(DEFAULT_WAIT_SECONDS);
    return Optional.of(Duration.ofSeconds(Math.max(1, Math.min(seconds, MAX_WAIT_SECONDS))));
  }

  /** GitHub's header, or GitLab's. */
  private Optional<Long> quota(String part) {
    return number("x-ratelimit-" + part).or(() -> number("ratelimit-" + part));
  }

  private Optional<Long> number(String name) {
    return headers.firstValue(name).filter(text -> text.matches("[0-9]{1,18}")).map(Long::valueOf);
  }

  private Optional<Long> date(String name) {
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
