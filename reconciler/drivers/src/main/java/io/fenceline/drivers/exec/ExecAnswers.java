package io.fenceline.drivers.exec;

import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.drivers.support.Command;
import io.fenceline.drivers.support.Json;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** Reads what {@code check} and {@code ready} print. Anything odd is refused, never guessed at. */
final class ExecAnswers {
  private static final String READING = "{\"state\":\"FENCED\",\"durable\":true}";
  private static final String READINESS = "{\"ready\":true,\"lag_bytes\":0}";

  private ExecAnswers() {}

  static Reading reading(Command.Result result) {
    JsonNode answer = object(result, Set.of("state", "durable", "detail"), READING);
    JsonNode durable = answer.path("durable");
    if (!durable.isMissingNode() && !durable.isBoolean()) {
      throw odd(result, READING);
    }
    String state = Json.text(answer.path("state"));
    String detail = detail(result, answer, state);
    return switch (state) {
      case "FENCED" -> Reading.fenced(durable.asBoolean(false), detail);
      case "NOT_FENCED" -> Reading.notFenced(detail);
      case "UNKNOWN" -> Reading.unknown(detail);
      default -> throw odd(result, READING);
    };
  }

  static Readiness readiness(Command.Result result) {
    JsonNode answer = object(result, Set.of("ready", "lag_bytes", "detail"), READINESS);
    JsonNode lag = answer.path("lag_bytes");
    boolean measured = lag.isIntegralNumber() && lag.canConvertToLong() && lag.longValue() >= 0;
    if (!answer.path("ready").isBoolean() || !(measured || lag.isMissingNode() || lag.isNull())) {
      throw odd(result, READINESS);
    }
    boolean ready = answer.path("ready").booleanValue();
    return new Readiness(
        ready, measured ? lag.longValue() : null, detail(result, answer, ready ? "yes" : "no"));
  }

  /** An unknown key is odd too: a misspelt {@code lag_bytes} would switch the lag gate off. */
  private static JsonNode object(Command.Result result, Set<String> keys, String example) {
    return Json.object(result.orThrow())
        .filter(answer -> !result.truncated() && keys.containsAll(answer.propertyNames()))
        .orElseThrow(() -> odd(result, example));
  }

  private static String detail(Command.Result result, JsonNode answer, String verdict) {
    String detail = result.quote(Json.text(answer.path("detail")));
    return detail.isEmpty() ? result.name() + " says " + verdict : detail;
  }

  private static DeviceException odd(Command.Result result, String example) {
    String printed = result.out().isBlank() ? "nothing" : result.quote(result.out());
    return new DeviceException(
        result.name()
            + " must print one object like "
            + example
            + ", but printed "
            + (result.truncated() ? "too much" : printed));
  }
}
