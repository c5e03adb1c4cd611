package io.fenceline.drivers.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceJson;
import io.fenceline.drivers.support.DeviceRetries;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.HttpsClient;
import io.fenceline.drivers.support.Misconfiguration;
import io.fenceline.drivers.support.TlsSettings;
import io.fenceline.drivers.support.TransientDeviceException;
import io.fenceline.drivers.support.UrlOrigin;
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

/**
 * The requests of one call to the API server. No read gives a resource version, so none is answered
 * from a stale cache.
 */
final class KubernetesClient {
  private static final int PAGE_SIZE = 100;
  private static final int MAX_PAGES = 100;
  private static final Duration OPTIONAL_READ_TIMEOUT = Duration.ofSeconds(10);

  private final HttpsClient https;
  private final UrlOrigin origin;
  private final TlsSettings tls;
  private final Optional<String> token;
  private final Deadline deadline;
  private Optional<String> lastDate = Optional.empty();

  KubernetesClient(
      HttpsClient https,
      UrlOrigin origin,
      TlsSettings tls,
      Optional<String> token,
      Deadline deadline) {
    this.https = https;
    this.origin = origin;
    this.tls = tls;
    this.token = token;
    this.deadline = deadline;
  }

  /** A client with a shorter deadline, for reads that the call can do without. */
  KubernetesClient forOptionalReads() {
    Deadline half = Deadlines.share(deadline, 2);
    return new KubernetesClient(
        https, origin, tls, token, Deadlines.cappedAt(half, OPTIONAL_READ_TIMEOUT));
  }

  JsonNode get(String path) {
    return object(send(request("GET", path)));
  }

  Optional<JsonNode> find(String path) {
    HttpsClient.Response response = send(request("GET", path));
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
      if (!DeviceJson.text(list.path("kind")).endsWith("List") || !list.path("items").isArray()) {
        throw new ConfigurationException("the API server's answer for " + path + " is not a list");
      }
      list.path("items").forEach(item -> items.add(digest.apply(item)));
      next = DeviceJson.text(list.at("/metadata/continue"));
      if (next.isEmpty()) {
        return items;
      }
    }
    throw new ConfigurationException(path + " has more than " + PAGE_SIZE * MAX_PAGES + " items");
  }

  /** Sends an object, or for PATCH a merge patch. False if another writer came first. */
  boolean write(String method, String path, JsonNode body) {
    String type = method.equals("PATCH") ? "application/merge-patch+json" : "application/json";
    HttpsClient.Response response =
        send(request(method, path + "?fieldManager=fenceline").body(type, body.toString()));
    if (response.status() == 409) {
      return false;
    }
    object(response);
    return true;
  }

  /** Repeats a read and a guarded write until no other writer comes between them. */
  void retryOnConflict(BooleanSupplier readAndWrite) {
    if (!Deadlines.pollUntil(Deadlines.justBefore(deadline), Duration.ofMillis(10), readAndWrite)) {
      throw new DeviceException("others kept changing the object");
    }
  }

  /** The API server's time at its last answer. Using it makes this node's clock irrelevant. */
  Instant now() {
    try {
      return RFC_1123_DATE_TIME.parse(lastDate.orElse(""), Instant::from);
    } catch (DateTimeParseException e) {
      throw new ConfigurationException("the API server's answer has no date");
    }
  }

  private HttpsClient.Request request(String method, String path) {
    HttpsClient.Request request =
        HttpsClient.Request.of(method, URI.create(origin + path))
            .header("Accept", "application/json");
    return token.map(value -> request.header("Authorization", "Bearer " + value)).orElse(request);
  }

  /** Every write is guarded by a resource version or creates a name, so it can be repeated. */
  private HttpsClient.Response send(HttpsClient.Request request) {
    return DeviceRetries.briefly(deadline, () -> sendOnce(request));
  }

  private HttpsClient.Response sendOnce(HttpsClient.Request request) {
    HttpsClient.Response response = https.send(request, tls, token.stream().toList(), deadline);
    lastDate = response.header("Date");
    // A server that sheds load or is shutting down says when to come back.
    if (response.isTransientError() && response.header("Retry-After").isPresent()) {
      throw new TransientDeviceException(describeError(response), response.retryAfter());
    }
    return response;
  }

  private JsonNode object(HttpsClient.Response response) {
    if (response.status() / 100 != 2) {
      throw Misconfiguration.forHttpStatus(response.status(), describeError(response));
    }
    return DeviceJson.object(response.body())
        .orElseThrow(
            () -> new ConfigurationException("the API server's answer is not a JSON object"));
  }

  private String describeError(HttpsClient.Response response) {
    String why =
        DeviceJson.object(response.body())
            .map(status -> DeviceJson.text(status.path("message")))
            .orElse("");
    return "the API server answered "
        + response.status()
        + ": "
        + DeviceText.quote(why, token.stream().toList());
  }

  /** The one server that a target names. No kubeconfig, environment or plugin has a say. */
  static final class KubernetesEndpoint {
    private static final int MAX_BODY_MEBIBYTES = 16;

    private final Settings settings;
    private final Host host;
    private final HttpsClient https;

    KubernetesEndpoint(Settings settings, Host host) {
      this.settings = settings;
      this.host = host;
      this.https = new HttpsClient("the API server", settings, MAX_BODY_MEBIBYTES);
    }

    static UrlOrigin origin(Settings settings) {
      UrlOrigin origin = UrlOrigin.of(settings, "url");
      if (!origin.secure()) {
        throw new ConfigurationException("with.url must start with https://");
      }
      return origin;
    }

    /** Reads the secrets afresh. */
    KubernetesClient clientFor(Call call) {
      return new KubernetesClient(
          https,
          origin(settings),
          TlsSettings.of(settings, host),
          settings.secret("token", host),
          call.deadline());
    }
  }
}
