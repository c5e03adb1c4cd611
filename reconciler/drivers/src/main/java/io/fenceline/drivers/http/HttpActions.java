package io.fenceline.drivers.http;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Description;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.ActionOutput;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.HttpsClient;
import io.fenceline.drivers.support.Misconfiguration;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.TlsSettings;
import io.fenceline.drivers.support.UrlOrigin;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import tools.jackson.databind.json.JsonMapper;

/** Posts each call to the operator's server, and maps the status code to a result. */
final class HttpActions {
  private static final int MAX_BODY_MEBIBYTES = 1;
  private static final Duration REPEAT_PAUSE = Duration.ofMillis(200);

  private final Settings settings;
  private final Host host;
  private final HttpsClient https;

  HttpActions(Settings settings, Host host) {
    this.settings = settings;
    this.host = host;
    this.https = new HttpsClient("the device", settings, MAX_BODY_MEBIBYTES);
  }

  /** A description with no abilities yet. */
  static Description.Builder describe(Settings settings, Place place) {
    HttpEndpoint endpoint = HttpEndpoint.of(settings);
    List<String> args = settings.texts("args");
    String identity =
        endpoint + (args.isEmpty() ? "" : " " + JsonMapper.shared().writeValueAsString(args));
    // The driver cannot know what the server cuts, so it assumes the weakest layer: with shared
    // storage, a network fence alone proves nothing.
    return Description.builder(Layer.NETWORK, place, identity)
        .local(endpoint.isLoopback())
        .credentialKeys("token")
        .credentialKeys(TlsSettings.KEYS.toArray(String[]::new));
  }

  /**
   * Repeats the request while the server answers 202. Actions are idempotent, so that is how the
   * driver asks whether one has finished.
   */
  HttpActionReply change(String action, Call call, Map<String, Object> extra) {
    return Deadlines.pollFor(
        Deadlines.justBefore(call.deadline()),
        REPEAT_PAUSE,
        () -> post(action, call, extra),
        reply -> !reply.isPending());
  }

  /** Even a check is a POST, which no cache answers. */
  HttpActionReply post(String action, Call call, Map<String, Object> extra) {
    HttpsClient.Request request =
        HttpsClient.Request.of("POST", HttpEndpoint.of(settings).url(action))
            .header("Accept", "application/json")
            .header("Fenceline-Generation", Long.toString(call.generation()))
            .body("application/json", body(action, call, extra));
    Optional<String> token = settings.secret("token", host);
    if (token.isPresent()) {
      request = request.header("Authorization", "Bearer " + token.get());
    }
    // Some JSON writers escape the slashes of a token that they quote.
    List<String> secrets = token.map(t -> List.of(t, t.replace("/", "\\/"))).orElse(List.of());
    HttpsClient.Response response =
        https.send(request, TlsSettings.of(settings, host), secrets, call.deadline());
    HttpActionReply reply =
        new HttpActionReply(
            response.status(), new ActionOutput("POST " + action, response.body(), false, secrets));
    if (reply.isNoAnswer()) {
      throw new NoAnswerException(reply.summary());
    }
    return reply;
  }

  private String body(String action, Call call, Map<String, Object> extra) {
    Map<String, Object> body = new TreeMap<>(extra);
    body.put("action", action);
    body.put("args", settings.texts("args"));
    body.put("plan", call.plan());
    body.put("site", call.site());
    body.put("target", call.target());
    body.put("generation", call.generation());
    if (call.upstream() != null) {
      body.put("owner", call.upstream().site());
    }
    if (call.perimeter() != null) {
      body.put("shield", shield(call.perimeter()));
    }
    return JsonMapper.shared().writeValueAsString(body);
  }

  /** Lists each field, so that a new field in {@link Perimeter} does not change the request. */
  private static Map<String, Object> shield(Perimeter perimeter) {
    List<Map<String, Object>> allow =
        perimeter.allow().stream()
            .map(rule -> Map.<String, Object>of("from", rule.from(), "ports", rule.ports()))
            .toList();
    return Map.of(
        "ports", perimeter.ports(),
        "reject", perimeter.reject(),
        "replicas", perimeter.replicas(),
        "allow", allow);
  }

  /** The device's URL in canonical form, checked against its TLS settings. */
  record HttpEndpoint(UrlOrigin origin, String path) {
    static HttpEndpoint of(Settings settings) {
      UrlOrigin origin = UrlOrigin.of(settings, "url");
      Set<String> given = settings.values().keySet();
      if (origin.isRemotePlaintext() && !settings.flag("allow_http").orElse(false)) {
        throw new ConfigurationException("with.url needs https://, or allow_http: true");
      } else if (!origin.secure() && TlsSettings.KEYS.stream().anyMatch(given::contains)) {
        throw new ConfigurationException("with.url needs https:// for a certificate to be used");
      }
      TlsSettings.requireConsistent(settings);
      return new HttpEndpoint(
          origin, URI.create(settings.text("url")).getRawPath().replaceFirst("/$", ""));
    }

    URI url(String action) {
      return URI.create(this + "/" + action);
    }

    /** A loopback URL means a different device on each node. */
    boolean isLoopback() {
      return !new UrlOrigin("http", origin.host(), origin.port()).isRemotePlaintext();
    }

    @Override
    public String toString() {
      return origin + path;
    }
  }

  /** A status code, read as the exec driver reads an exit status. */
  record HttpActionReply(int status, ActionOutput body) {
    private static final int OK = 200;
    private static final int ACCEPTED = 202;
    private static final int NO_CONTENT = 204;
    private static final int WOULD_DISCARD = 409;
    private static final int STALE_GENERATION = 412;

    /** Not 404, or a mistyped URL would make every standby ready. */
    private static final int NO_SUCH_ACTION = 501;

    private static final Set<Integer> NO_ANSWER = Set.of(502, 503, 504);

    boolean isPending() {
      return status == ACCEPTED;
    }

    boolean isNoAnswer() {
      return NO_ANSWER.contains(status);
    }

    boolean isUnsupported() {
      return status == NO_SUCH_ACTION;
    }

    boolean wouldDiscard() {
      return status == WOULD_DISCARD;
    }

    ActionOutput orThrow() {
      if (status == OK) {
        return body;
      }
      // A redirect, a success with no answer and a missing action all mean a wrong URL or service.
      throw (status < 400 && !isPending()) || isUnsupported()
          ? new ConfigurationException(summary())
          : Misconfiguration.forHttpStatus(status, summary());
    }

    Outcome outcome() {
      return switch (status) {
        case OK, NO_CONTENT -> Outcome.done(summary());
        case NO_SUCH_ACTION -> Outcome.unsupported(body.name() + ": no such action");
        default -> Outcome.failed(summary());
      };
    }

    String summary() {
      String said = DeviceText.quote(body.text(), body.secrets());
      return body.name() + " answered " + status + meaning() + (said.isEmpty() ? "" : ": " + said);
    }

    private String meaning() {
      return switch (status) {
        case ACCEPTED -> " (accepted, but not confirmed as done)";
        case STALE_GENERATION -> " (it has seen a higher generation)";
        case 401, 403 -> " (check with.token and with.client_certificate)";
        default -> status / 100 == 3 ? " (a redirect, which is not followed)" : "";
      };
    }
  }
}
