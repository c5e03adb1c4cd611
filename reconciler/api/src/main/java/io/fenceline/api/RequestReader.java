package io.fenceline.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.cfg.CoercionAction;
import tools.jackson.databind.cfg.CoercionInputShape;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.type.LogicalType;

/**
 * Reads a POST's body into an {@link ApiRequest}, for the server's routes. Nothing is coerced, and
 * an unknown, repeated or null field is refused: a misspelt {@code dry_run} must not fail over.
 *
 * <p>Jackson's own messages are never passed on, because they quote the input, and a client may
 * have put a token in the wrong place.
 */
public final class RequestReader {
  private static final JsonMapper STRICT =
      JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .enable(DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
          .enable(JsonNodeFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
          .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
          // Even with coercion off, Jackson would read "dry_run": " " as false.
          .withCoercionConfigDefaults(all -> all.setAcceptBlankAsEmpty(false))
          .withCoercionConfig(
              LogicalType.Textual,
              text ->
                  text.setCoercion(CoercionInputShape.Integer, CoercionAction.Fail)
                      .setCoercion(CoercionInputShape.Float, CoercionAction.Fail)
                      .setCoercion(CoercionInputShape.Boolean, CoercionAction.Fail))
          // An absent boolean is false. RequestField refuses a null, whatever its type.
          .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
          // Checked in parse, where it can be told apart from a repeated field.
          .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .addModule(
              new SimpleModule()
                  .addDeserializer(SiteName.class, from(String.class, SiteName::new))
                  .addDeserializer(Generation.class, from(Long.class, Generation::new))
                  .addDeserializer(Duration.class, from(BigDecimal.class, RequestReader::seconds)))
          .build();

  private RequestReader() {}

  /**
   * Reads and checks a body. An empty one counts as an empty object.
   *
   * @throws InvalidRequestException at the first fault
   */
  public static <T extends ApiRequest> T read(byte[] body, Class<T> type) {
    JsonNode object = parse(body);
    T request;
    try {
      request = STRICT.treeToValue(object, type);
    } catch (JacksonException e) {
      throw explain(type, e.getPath(), "");
    }
    RequestField.checkAll(type, object, "");
    request.check();
    return request;
  }

  /** Loads this reader's classes, so that a node's first failover does not wait for them. */
  public static void warmUp() {
    read("{\"to\":\"site\"}".getBytes(UTF_8), ApiRequest.Failover.class).toCommand();
  }

  private static JsonNode parse(byte[] body) {
    try (JsonParser parser = STRICT.createParser(body)) {
      JsonNode tree;
      try {
        tree = parser.nextToken() == null ? STRICT.createObjectNode() : STRICT.readTree(parser);
      } catch (MismatchedInputException repeated) {
        throw InvalidRequestException.repeated(parser.currentName());
      }
      if (parser.nextToken() != null) {
        throw notJson(parser.currentTokenLocation());
      } else if (!tree.isObject()) {
        throw InvalidRequestException.malformed("the body must be a JSON object");
      }
      return tree;
    } catch (NumberFormatException e) {
      throw InvalidRequestException.malformed(
          "the body has a number that is too large or too small");
    } catch (JacksonException e) {
      throw notJson(e.getLocation());
    }
  }

  private static InvalidRequestException notJson(@Nullable TokenStreamLocation at) {
    String place = at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
    return InvalidRequestException.malformed("the body is not valid JSON" + place);
  }

  /** Follows the path at which Jackson gave up, to the field that is unknown or of a wrong type. */
  private static InvalidRequestException explain(
      Class<?> record, List<JacksonException.Reference> path, String prefix) {
    String name = path.get(0).getPropertyName();
    List<RequestField> fields = RequestField.allOf(record);
    RequestField field = fields.stream().filter(f -> f.name().equals(name)).findAny().orElse(null);
    if (field == null) {
      String known = fields.stream().map(RequestField::name).collect(joining(", "));
      return InvalidRequestException.field(
          prefix + name, "is not a field here; the fields are " + known);
    } else if (path.size() == 1) {
      return field.wrongValue(prefix + name);
    } else if (field.isList()) {
      return field.item().wrongValue(prefix + name + "[" + path.get(1).getIndex() + "]");
    }
    return explain(field.type(), path.subList(1, path.size()), prefix + name + ".");
  }

  private static Duration seconds(BigDecimal seconds) {
    return Duration.ofMillis(Math.round(seconds.doubleValue() * 1000));
  }

  /** Reads a type by way of its JSON form, so that the strict settings apply to it too. */
  private static <J, T> ValueDeserializer<T> from(Class<J> jsonForm, Function<J, T> convert) {
    return new ValueDeserializer<>() {
      @Override
      public T deserialize(JsonParser in, DeserializationContext context) {
        return convert.apply(context.readValue(in, jsonForm));
      }
    };
  }
}
