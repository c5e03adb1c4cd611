package io.fenceline.drivers.http;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.ReadinessSource;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.driver.Standby;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.drivers.support.ActionOutput;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.HttpsClient;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.TlsSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import tools.jackson.databind.json.JsonMapper;

/** Posts each call to the operator's server, and maps the status code to a result. */
final class HttpDevice implements Fence, Standby, ReadinessSource {
  private static final int MAX_BODY_MEBIBYTES = 1;
  private static final Duration REPEAT_PAUSE = Duration.ofMillis(200);

  private final Settings settings;
  private final Host host;
  private final HttpsClient https;

  HttpDevice(Settings settings, Host host) {
    this.settings = settings;
    this.host = host;
    this.https =
        new HttpsClient("the device", HttpsClient.connectTimeout(settings), MAX_BODY_MEBIBYTES);
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(() -> post("check", call, Map.of()).orThrow().reading());
  }

  @Override
  public Outcome fence(Call call) {
    return DeviceErrors.catchAsOutcome(() -> change("fence", call, Map.of()).outcome());
  }

  @Override
  public Outcome unfence(Call call) {
    return DeviceErrors.catchAsOutcome(() -> change("unfence", call, Map.of()).outcome());
  }

  @Override
  public Outcome standby(Call call, boolean discardDiverged) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          HttpActionReply reply =
              change("standby", call, Map.of("discard_diverged", discardDiverged));
          return reply.wouldDiscard() ? Outcome.diverged(reply.summary()) : reply.outcome();
        });
  }

  @Override
  public StandbyRoute route(Call call) {
    return new StandbyRoute(
        StandbyRoute.Kind.UNKNOWN, "the device decides that when it gets the standby action");
  }

  @Override
  public Readiness readiness(Call call) {
    return DeviceErrors.catchAsReadiness(
        () -> {
          HttpActionReply reply = post("ready", call, Map.of());
          return reply.isUnsupported()
              ? new Readiness(true, null, "the device has no ready action")
              : reply.orThrow().readiness();
        });
  }

  /**
   * Repeats the request while the server answers 202. Actions are idempotent, so that is how the
   * driver asks whether one has finished.
   */
  private HttpActionReply change(String action, Call call, Map<String, Object> extra) {
    Deadline lastRepeat = Deadlines.justBefore(call.deadline());
    AtomicReference<HttpActionReply> last = new AtomicReference<>();
    Deadlines.pollUntil(
        lastRepeat,
        REPEAT_PAUSE,
        () -> {
          HttpActionReply reply = post(action, call, extra);
          last.set(reply);
          return !reply.isPending();
        });
    return Objects.requireNonNull(last.get());
  }

  /** Even a check is a POST, which no cache answers. */
  private HttpActionReply post(String action, Call call, Map<String, Object> extra) {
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
      throw new NoAnswerException("the device did not answer: " + reply.summary());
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
}
