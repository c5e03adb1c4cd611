package io.fenceline.server.http;

import io.fenceline.engine.store.Json;
import io.fenceline.model.plan.SiteName;
import io.fenceline.plans.document.IpNetwork;
import io.fenceline.support.NameSyntax;
import io.fenceline.support.Printable;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.cfg.JsonNodeFeature;

/** A request's JSON object, read strictly: nothing is coerced, and every fault names its field. */
final class RequestBodies {
  static final int MAX_BYTES = 64 * 1024;
  static final int MAX_TEXT = 1000;
  private static final int MAX_NAMES = 64;
  private static final BigDecimal MAX_SECONDS =
      BigDecimal.valueOf(Duration.ofDays(366).toSeconds());
  private static final BigDecimal MILLISECOND = new BigDecimal("0.001");

  private static final ObjectReader READER =
      Json.MAPPER
          .reader()
          .with(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .with(JsonNodeFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private final JsonNode object;
  private final String prefix;

  private RequestBodies(JsonNode object, String prefix, List<String> known) {
    this.object = object;
    this.prefix = prefix;
    for (String field : object.propertyNames()) {
      if (!known.contains(field)) {
        throw bad(field, "is not a field here; the fields are " + String.join(", ", known));
      }
    }
  }

  /** An empty body is an empty object. */
  static RequestBodies of(Context context, List<String> known) {
    JsonNode tree = parse(bytes(context, MAX_BYTES));
    if (!tree.isObject() && !tree.isMissingNode()) {
      throw new ProblemException(HttpStatus.BAD_REQUEST, "the body must be a JSON object");
    }
    return new RequestBodies(tree, "", known);
  }

  boolean flag(String field) {
    return value(field, JsonNode::isBoolean, "true or false")
        .map(JsonNode::asBoolean)
        .orElse(false);
  }

  /** Empty when absent. */
  String text(String field) {
    String text = value(field, JsonNode::isString, "text").map(JsonNode::asString).orElse("");
    if (text.codePointCount(0, text.length()) > MAX_TEXT) {
      throw bad(field, "must be at most " + MAX_TEXT + " characters long");
    }
    if (!Printable.isPlain(text)) {
      throw bad(field, "must be one line, with no control characters");
    }
    return text;
  }

  String requiredText(String field) {
    String text = text(field);
    if (text.matches("[\\p{Z}\\p{Cf}]*")) {
      throw object.has(field) ? bad(field, "must not be blank") : missing(field);
    }
    return text;
  }

  /** Empty when absent. */
  String name(String field) {
    String text = text(field);
    if (object.has(field) && !NameSyntax.isName(text)) {
      throw bad(field, NameSyntax.RULE);
    }
    return text;
  }

  SiteName site(String field) {
    return siteName(field, requiredText(field));
  }

  List<SiteName> sites(String field) {
    JsonNode list =
        value(field, JsonNode::isArray, "a list of site names").orElseThrow(() -> missing(field));
    if (list.isEmpty() || list.size() > MAX_NAMES) {
      throw bad(field, "must name from 1 to " + MAX_NAMES + " sites");
    }
    Set<SiteName> sites = new LinkedHashSet<>();
    for (int i = 0; i < list.size(); i++) {
      JsonNode item = list.get(i);
      sites.add(siteName(field + "[" + i + "]", item.isString() ? item.asString() : ""));
    }
    return List.copyOf(sites);
  }

  /**
   * Each is written as a plan's own networks are, so that they compare equal. Empty when absent.
   */
  List<String> networks(String field) {
    JsonNode list =
        value(field, JsonNode::isArray, "a list of networks")
            .orElseGet(Json.MAPPER::createArrayNode);
    Set<String> networks = new LinkedHashSet<>();
    for (int i = 0; i < list.size(); i++) {
      JsonNode item = list.get(i);
      try {
        networks.add(IpNetwork.parse(item.isString() ? item.asString() : "").cidr());
      } catch (IllegalArgumentException e) {
        throw bad(field + "[" + i + "]", "cannot be read: " + e.getMessage());
      }
    }
    return List.copyOf(networks);
  }

  Optional<String> commit(String field) {
    String text = text(field);
    if (object.has(field) && !text.matches("[0-9a-f]{7,64}")) {
      throw bad(field, "must be a commit id: 7 to 64 lower-case hexadecimal digits");
    }
    return text.isEmpty() ? Optional.empty() : Optional.of(text);
  }

  Optional<Long> whole(String field, long least, long most) {
    Predicate<JsonNode> fits =
        node ->
            node.isIntegralNumber()
                && node.canConvertToLong()
                && node.longValue() >= least
                && node.longValue() <= most;
    return value(field, fits, "a whole number from " + least + " to " + most)
        .map(JsonNode::longValue);
  }

  Optional<Duration> seconds(String field) {
    return seconds(field, false);
  }

  Optional<Duration> secondsOrZero(String field) {
    return seconds(field, true);
  }

  Optional<RequestBodies> section(String field, List<String> known) {
    return value(field, JsonNode::isObject, "an object")
        .map(section -> new RequestBodies(section, prefix + field + ".", known));
  }

  ProblemException missing(String field) {
    return bad(field, "is required");
  }

  private Optional<Duration> seconds(String field, boolean orZero) {
    Predicate<BigDecimal> inRange =
        seconds ->
            (orZero && seconds.signum() == 0)
                || (seconds.compareTo(MILLISECOND) >= 0 && seconds.compareTo(MAX_SECONDS) <= 0);
    String expected = (orZero ? "0 or " : "") + "a number from 0.001 to " + MAX_SECONDS;
    return value(field, node -> node.isNumber() && inRange.test(node.decimalValue()), expected)
        .map(node -> Duration.ofMillis(Math.round(node.decimalValue().doubleValue() * 1000)));
  }

  private SiteName siteName(String field, String text) {
    if (!NameSyntax.isName(text)) {
      throw bad(field, NameSyntax.RULE);
    }
    return new SiteName(text);
  }

  /** A null is refused like any wrong type: a dry_run that came out null must not act. */
  private Optional<JsonNode> value(String field, Predicate<JsonNode> fits, String expected) {
    JsonNode value = object.get(field);
    if (value != null && !fits.test(value)) {
      throw bad(field, "must be " + expected);
    }
    return Optional.ofNullable(value);
  }

  private ProblemException bad(String field, String fault) {
    return ProblemException.field(HttpStatus.UNPROCESSABLE_CONTENT, prefix + field, fault);
  }

  static byte[] bytes(Context context, int most) {
    if (context.req().getContentLengthLong() > most) {
      throw tooLarge(most);
    }
    try {
      byte[] bytes = context.req().getInputStream().readNBytes(most + 1);
      if (bytes.length > most) {
        throw tooLarge(most);
      }
      return bytes;
    } catch (IOException e) {
      throw new ProblemException(HttpStatus.BAD_REQUEST, "the body did not arrive whole");
    }
  }

  private static ProblemException tooLarge(int most) {
    return new ProblemException(
        HttpStatus.CONTENT_TOO_LARGE, "the body must be at most " + most + " bytes");
  }

  private static JsonNode parse(byte[] bytes) {
    try {
      return READER.readTree(bytes);
    } catch (NumberFormatException e) {
      throw new ProblemException(
          HttpStatus.BAD_REQUEST, "the body has a number that is out of all range");
    } catch (JacksonException e) {
      Matcher duplicate =
          Pattern.compile("Duplicate .*?\"(.*)\"").matcher(String.valueOf(e.getOriginalMessage()));
      if (duplicate.lookingAt()) {
        throw ProblemException.field(
            HttpStatus.BAD_REQUEST, duplicate.group(1), "is given more than once");
      }
      TokenStreamLocation at = e.getLocation();
      String place =
          at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
      throw new ProblemException(HttpStatus.BAD_REQUEST, "the body is not valid JSON" + place);
    }
  }
}
