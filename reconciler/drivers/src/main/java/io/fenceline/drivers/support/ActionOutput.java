package io.fenceline.drivers.support;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.driver.RouteReading;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Parses the JSON with which an exec program or an HTTP server answers {@code check} or {@code
 * ready}. Anything unexpected is an error.
 *
 * @param name stands for the request in messages
 * @param truncated whether there was more than the text
 * @param secrets removed from whatever is quoted
 */
public record ActionOutput(String name, String text, boolean truncated, List<String> secrets) {
  private static final String READING_EXAMPLE = "{\"state\":\"FENCED\",\"durable\":true}";
  private static final String READINESS_EXAMPLE = "{\"ready\":true,\"lag_bytes\":0}";
  private static final String ROUTE_EXAMPLE = "{\"points_at\":\"dc1\",\"held\":false}";

  /** The standard output of a program, which must have succeeded. */
  public static ActionOutput of(Subprocess.Result result) {
    return new ActionOutput(result.name(), result.orThrow(), result.truncated(), result.secrets());
  }

  public Reading reading() {
    JsonNode answer = object(Set.of("state", "durable", "detail"), READING_EXAMPLE);
    JsonNode durable = answer.path("durable");
    if (!durable.isMissingNode() && !durable.isBoolean()) {
      throw malformed(READING_EXAMPLE);
    }
    String state = DeviceJson.text(answer.path("state"));
    String detail = detail(answer, state);
    return switch (state) {
      case "FENCED" -> Reading.fenced(durable.asBoolean(false), detail);
      case "NOT_FENCED" -> Reading.notFenced(detail);
      case "UNKNOWN" -> Reading.unknown(detail);
      default -> throw malformed(READING_EXAMPLE);
    };
  }

  public Readiness readiness() {
    JsonNode answer = object(Set.of("ready", "lag_bytes", "detail"), READINESS_EXAMPLE);
    JsonNode lag = answer.path("lag_bytes");
    boolean measured = lag.isIntegralNumber() && lag.canConvertToLong() && lag.longValue() >= 0;
    if (!answer.path("ready").isBoolean() || !(measured || lag.isMissingNode() || lag.isNull())) {
      throw malformed(READINESS_EXAMPLE);
    }
    boolean ready = answer.path("ready").booleanValue();
    return new Readiness(
        ready, measured ? lag.longValue() : null, detail(answer, ready ? "yes" : "no"));
  }

  /** A route's check, compared with the site that it should point at. */
  public RouteReading routeReading(@Nullable String owner) {
    JsonNode answer = object(Set.of("points_at", "held", "detail"), ROUTE_EXAMPLE);
    JsonNode pointsAt = answer.path("points_at");
    JsonNode held = answer.path("held");
    if (!(pointsAt.isString() || pointsAt.isNull())
        || !(held.isBoolean() || held.isMissingNode())) {
      throw malformed(ROUTE_EXAMPLE);
    }
    String site = DeviceJson.text(pointsAt);
    return new RouteReading(
        site.equals(owner) ? RouteReading.Pointing.THERE : RouteReading.Pointing.ELSEWHERE,
        held.isBoolean() ? held.booleanValue() : null,
        detail(
            answer,
            site.isEmpty()
                ? "it points nowhere"
                : "it points at " + DeviceText.quote(site, secrets)));
  }

  @Override
  public String toString() {
    return name + ": " + DeviceText.quote(text, secrets);
  }

  /**
   * An unknown key is an error too: a misspelt {@code lag_bytes} would otherwise switch off the lag
   * limit.
   */
  private JsonNode object(Set<String> keys, String example) {
    return DeviceJson.object(text)
        .filter(answer -> !truncated && keys.containsAll(answer.propertyNames()))
        .orElseThrow(() -> malformed(example));
  }

  private String detail(JsonNode answer, String verdict) {
    String detail = DeviceText.quote(DeviceJson.text(answer.path("detail")), secrets);
    return detail.isEmpty() ? name + " says " + verdict : detail;
  }

  private DeviceException malformed(String example) {
    String printed = text.isBlank() ? "nothing" : DeviceText.quote(text, secrets);
    return new ConfigurationException(
        name
            + " must print one object like "
            + example
            + ", but printed "
            + (truncated ? "too much" : printed));
  }
}
