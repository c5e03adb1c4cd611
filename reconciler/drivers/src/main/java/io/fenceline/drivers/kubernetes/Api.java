package io.fenceline.drivers.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Https;
import io.fenceline.drivers.support.Json;
import io.fenceline.drivers.support.Misconfiguration;
import io.fenceline.drivers.support.Origin;
import io.fenceline.drivers.support.Text;
import io.fenceline.drivers.support.Tls;
import io.fenceline.drivers.support.Waiting;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** The requests of one call. No read names a resource version, so none is served stale. */
final class Api {
  private static final int PAGE_SIZE = 100;
  private static final int MAX_PAGES = 100;
  private static final Duration LONGEST_ASIDE = Duration.ofSeconds(10);

  private final Https https;
  private final Origin origin;
  private final Tls tls;
  private final Optional<String> token;
  private final Deadline deadline;
  private Optional<String> lastDate = Optional.empty();

  Api(Https https, Origin origin, Tls tls, Optional<String> token, Deadline deadline) {
    this.https = https;
    this.origin = origin;
    this.tls = tls;
    this.token = token;
    this.deadline = deadline;
  }

  /** For reads that a call can do without, which must leave it the time to finish. */
  Api briefly() {
    Deadline half = Deadline.after(deadline.remaining().dividedBy(2));
    return new Api(https, origin, tls, token, Waiting.within(half, LONGEST_ASIDE));
  }

  JsonNode get(String path) {
    return object(send(request("GET", path)));
  }

  Optional<JsonNode> find(String path) {
    Https.Response response = send(request("GET", path));
    return response.status() == 404 ? Optional.empty() : Optional.of(object(response));
  }

  /** Keeps only a digest of each item, as a large cluster's nodes take many megabytes. */
  <T> List<T> list(String path, String labelSelector, Function<JsonNode, T> digest) {
    List<T> items = new ArrayList<>();
    String next = "";
    for (int page = 0; page < MAX_PAGES; page++) {
      JsonNode list =
          get(
              "%s?limit=%s&labelSelector=%s&continue=%s"
                  .formatted(
                      path,
                      PAGE_SIZE,
                      URLEncoder.encode(labelSelector, UTF_8),
                      URLEncoder.encode(next, UTF_8)));
      // Anything else would pass for an empty list.
      if (!Json.text(list.path("kind")).endsWith("List") || !list.path("items").isArray()) {
        throw new ConfigurationException("the API server's answer for " + path + " is not a list");
      }
      list.path("items").forEach(item -> items.add(digest.apply(item)));
      next = Json.text(list.at("/metadata/continue"));
      if (next.isEmpty()) {
        return items;
      }
    }
    throw new ConfigurationException(path + " has more than " + PAGE_SIZE * MAX_PAGES + " items");
  }

  /** Sends an object, or for PATCH a merge patch. False if another writer came first. */
  boolean write(String method, String path, JsonNode body) {
    String type = method.equals("PATCH") ? "application/merge-patch+json" : "application/json";
    Https.Response response =
        send(request(method, path + "?fieldManager=fenceline").body(type, body.toString()));
    if (response.status() == 409) {
      return false;
    }
    object(response);
    return true;
  }

  /** Repeats a read and a guarded write until no other writer comes between them. */
  void untilUncontested(BooleanSupplier readAndWrite) {
    if (!Waiting.until(Waiting.shortOf(deadline), Duration.ofMillis(10), readAndWrite)) {
      throw new DeviceException("others kept changing the object");
    }
  }

  /** The server's clock at its last answer, so that this node's does not matter. */
  Instant now() {
    try {
      return RFC_1123_DATE_TIME.parse(lastDate.orElse(""), Instant::from);
    } catch (DateTimeParseException e) {
      throw new ConfigurationException("the API server's answer has no date");
    }
  }

  private Https.Request request(String method, String path) {
    Https.Request request =
        Https.Request.of(method, URI.create(origin + path)).header("Accept", "application/json");
    return token.map(value -> request.header("Authorization", "Bearer " + value)).orElse(request);
  }

  private Https.Response send(Https.Request request) {
    Https.Response response = https.send(request, tls, token.stream().toList(), deadline);
    lastDate = response.header("Date");
    return response;
  }

  private JsonNode object(Https.Response response) {
    Optional<JsonNode> body = Json.object(response.body());
    if (response.status() / 100 != 2) {
      String why = body.map(status -> Json.text(status.path("message"))).orElse("");
      throw Misconfiguration.forHttpStatus(
          response.status(),
          "the API server answered "
              + response.status()
              + ": "
              + Text.quote(why, token.stream().toList()));
    }
    return body.orElseThrow(
        () -> new ConfigurationException("the API server's answer is not a JSON object"));
  }
}
