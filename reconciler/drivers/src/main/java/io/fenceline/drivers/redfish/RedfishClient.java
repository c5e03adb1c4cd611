package io.fenceline.drivers.redfish;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DeviceJson;
import io.fenceline.drivers.support.DeviceRetries;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.HttpsClient;
import io.fenceline.drivers.support.LoginBackOff;
import io.fenceline.drivers.support.TlsSettings;
import io.fenceline.drivers.support.TransientDeviceException;
import io.fenceline.drivers.support.UrlOrigin;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * HTTP requests to one BMC. The login is never sent to another address, even by a link or a
 * redirect, and is not repeated for a while once the BMC has refused it.
 */
final class RedfishClient {

  private static final int MAX_REPLY_MEBIBYTES = 1;
  private static final int MAX_REDIRECTS = 3;
  private static final Set<Integer> KEEP_THE_METHOD = Set.of(307, 308);

  private final Settings settings;
  private final Host host;
  private final UrlOrigin address;
  private final LoginBackOff backOff;
  private final HttpsClient https;

  /**
   * An answer.
   *
   * @param summary the status and the BMC's explanation, safe to show
   */
  record Reply(
      int status,
      Optional<JsonNode> document,
      Optional<String> etag,
      Optional<String> location,
      String summary,
      boolean isTransientError,
      Duration retryAfter) {
    boolean accepted() {
      return status / 100 == 2;
    }
  }

  RedfishClient(Settings settings, Host host, LongSupplier nanoTime) {
    this.settings = settings;
    this.host = host;
    this.backOff = new LoginBackOff(nanoTime);
    this.address = UrlOrigin.of(settings, "url");
    this.https = new HttpsClient("the BMC", settings, MAX_REPLY_MEBIBYTES);
  }

  /** Reads a document that the call needs. A 401 counts towards the login back-off. */
  RedfishResource get(String path, Deadline deadline) {
    return DeviceRetries.briefly(
        deadline, () -> resource(path, backOffIfLoginRefused(() -> getAnyStatus(path, deadline))));
  }

  /**
   * Reads a document that the call can do without. The login has just worked, so a 401 here means a
   * missing privilege. It starts no back-off, which would hold up fences.
   */
  RedfishResource getOptional(String path, Deadline deadline) {
    return DeviceRetries.briefly(deadline, () -> resource(path, getAnyStatus(path, deadline)));
  }

  /** A GET that returns any status, and throws for none. */
  Reply getAnyStatus(String path, Deadline deadline) {
    return exchange(HttpsClient.Request.of("GET", url(path)), Set.of(301, 302, 307, 308), deadline);
  }

  Reply reset(String path, String type, Deadline deadline) {
    JsonNode body = JsonMapper.shared().createObjectNode().put("ResetType", type);
    HttpsClient.Request request = change("POST", path, body);
    return DeviceRetries.briefly(
        deadline, () -> backOffIfLoginRefused(() -> exchange(request, KEEP_THE_METHOD, deadline)));
  }

  Reply patch(String path, JsonNode body, Optional<String> etag, Deadline deadline) {
    HttpsClient.Request plain = change("PATCH", path, body);
    HttpsClient.Request request = etag.map(value -> plain.header("If-Match", value)).orElse(plain);
    return DeviceRetries.briefly(
        deadline,
        () -> {
          Reply reply = exchange(request, KEEP_THE_METHOD, deadline);
          if (reply.isTransientError()) {
            throw failure(path, reply);
          }
          return reply;
        });
  }

  /** Text from the BMC, made safe to show. */
  String quote(String text) {
    return DeviceText.quote(text, secrets());
  }

  private HttpsClient.Request change(String method, String path, JsonNode body) {
    return HttpsClient.Request.of(method, url(path)).body("application/json", body.toString());
  }

  private RedfishResource resource(String path, Reply reply) {
    if (reply.status() != 200) {
      throw failure(path, reply);
    }
    if (reply.document().isEmpty()) {
      throw new DeviceException("the BMC's reply for " + quote(path) + " is not a JSON object");
    }
    JsonNode document = reply.document().get();
    Optional<String> etag =
        reply.etag().or(() -> Optional.of(DeviceJson.text(document.path("@odata.etag"))));
    return new RedfishResource(path, document, etag.filter(value -> value.matches("[ -~]+")));
  }

  private DeviceException failure(String path, Reply reply) {
    String message = "the BMC answered " + reply.summary() + " for " + quote(path);
    return reply.isTransientError()
        ? new TransientDeviceException(message, reply.retryAfter())
        : new DeviceException(message);
  }

  private Reply backOffIfLoginRefused(Supplier<Reply> request) {
    // Read the secret before the request. If it is corrected meanwhile, the back-off must apply to
    // the old one.
    String login = login();
    Reply reply = request.get();
    if (reply.status() == 401) {
      throw backOff.refused(
          login,
          "the BMC refused the login of "
              + settings.text("username")
              + ": correct the password's secret");
    }
    if (reply.accepted()) {
      backOff.accepted();
    }
    return reply;
  }

  private List<String> secrets() {
    return List.of(login(), password());
  }

  private URI url(String path) {
    return onThisBmc(URI.create(address + "/"), path);
  }

  private Reply exchange(HttpsClient.Request request, Set<Integer> redirects, Deadline deadline) {
    String login = usableLogin();
    TlsSettings tls = TlsSettings.of(settings, host);
    Map<String, String> headers =
        request
            .header("Authorization", "Basic " + login)
            .header("Accept", "application/json")
            .header("OData-Version", "4.0")
            .headers();
    URI url = request.url();
    for (int hop = 0; hop <= MAX_REDIRECTS; hop++) {
      HttpsClient.Response response =
          https.send(
              new HttpsClient.Request(request.method(), url, headers, request.body()),
              tls,
              secrets(),
              deadline);
      Optional<String> location = response.header("Location");
      if (!redirects.contains(response.status()) || location.isEmpty()) {
        return reply(response);
      }
      url = onThisBmc(url, location.get());
    }
    throw new DeviceException(
        "the BMC redirects " + quote(request.url().getRawPath()) + " in a circle");
  }

  private Reply reply(HttpsClient.Response response) {
    Optional<JsonNode> document = DeviceJson.object(response.body());
    String why =
        document
            .map(d -> DeviceJson.text(d.at("/error/@Message.ExtendedInfo/0/Message")))
            .filter(m -> !m.isEmpty())
            .or(() -> document.map(d -> DeviceJson.text(d.at("/error/message"))))
            .orElse("");
    String summary = "HTTP " + response.status() + (why.isEmpty() ? "" : " (" + quote(why) + ")");
    return new Reply(
        response.status(),
        document,
        response.header("ETag"),
        response.header("Location"),
        summary,
        response.isTransientError(),
        response.retryAfter());
  }

  private URI onThisBmc(URI base, String link) {
    try {
      URI url = base.resolve(new URI(link));
      if (!UrlOrigin.of(url).equals(address)) {
        throw new DeviceException(
            "the BMC points to another address, " + quote(link) + ", which is not followed");
      }
      return url;
    } catch (URISyntaxException e) {
      throw new DeviceException("the BMC gave a link that is not a URL: " + quote(link));
    }
  }

  private String usableLogin() {
    if (address.isRemotePlaintext() && !settings.flag("allow_http").orElse(false)) {
      throw new ConfigurationException(
          "with.url would send the password in the clear: use https, or set allow_http");
    }
    String login = login();
    backOff.requireNotRefused(login);
    return login;
  }

  private String login() {
    return Base64.getEncoder()
        .encodeToString((settings.text("username") + ":" + password()).getBytes(UTF_8));
  }

  private String password() {
    return settings
        .secret("password", host)
        .orElseThrow(() -> new ConfigurationException("with.password is missing"));
  }

  /** One reading of a document that the BMC serves. */
  record RedfishResource(String path, JsonNode document, Optional<String> etag) {
    /** The address in a link; empty where there is none. */
    static String linkTarget(JsonNode link) {
      return DeviceJson.text(link.path("@odata.id"));
    }
  }
}
