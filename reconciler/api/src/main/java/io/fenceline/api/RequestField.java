package io.fenceline.api;

import io.fenceline.engine.store.Json;
import io.fenceline.model.plan.SiteName;
import io.fenceline.support.NameSyntax;
import io.fenceline.support.Printable;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One component of an {@link ApiRequest}, with its limits. {@link RequestReader} enforces the
 * limits and the OpenAPI document states them, so the two cannot disagree.
 *
 * @param type for a list, the type of its items
 */
public record RequestField(
    String name, Class<?> type, boolean isList, boolean required, RequestField.Rule rule) {
  public static final int MAX_TEXT_LENGTH = 1000;

  private static final String COMMIT_PATTERN = "[0-9a-f]{7,64}";
  private static final BigDecimal MIN_SECONDS = new BigDecimal("0.001");
  private static final BigDecimal MAX_SECONDS =
      BigDecimal.valueOf(Duration.ofDays(366).toSeconds());

  /** The limits and the description of a field, where its type does not say enough. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.RECORD_COMPONENT)
  public @interface Rule {
    /** The description in the OpenAPI document. */
    String doc() default "";

    Format format() default Format.TEXT;

    /** The lowest whole number, or the fewest items of a list. */
    long min() default 0;

    /** The highest whole number or number of seconds, or the most items of a list. */
    long max() default Long.MAX_VALUE;

    /** Whether a duration may be zero. */
    boolean allowZero() default false;

    /** For the OpenAPI document: what an absent number stands for; 0 if nothing. */
    long defaultValue() default 0;
  }

  /** What a string may hold. Every string is also one line of limited length. */
  public enum Format {
    TEXT,
    NAME,
    COMMIT_ID
  }

  /** The kinds of JSON value that a component's type can stand for. */
  private enum Kind {
    BOOLEAN,
    STRING,
    ENUM,
    INTEGER,
    SECONDS,
    OBJECT
  }

  /** Supplies the annotation's defaults for a component that has none. */
  private record Unannotated(@Rule String any) {
    static final Rule RULE = Unannotated.class.getRecordComponents()[0].getAnnotation(Rule.class);
  }

  /** The fields of a request record, or of a record inside one. */
  static List<RequestField> allOf(Class<?> record) {
    return Stream.of(record.getRecordComponents()).map(RequestField::of).toList();
  }

  private static RequestField of(RecordComponent component) {
    Class<?> type = component.getType();
    return new RequestField(
        component.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT),
        component.getGenericType() instanceof ParameterizedType list
            ? (Class<?>) list.getActualTypeArguments()[0]
            : type,
        type == List.class,
        type != boolean.class && !component.getAnnotatedType().isAnnotationPresent(Nullable.class),
        Objects.requireNonNullElse(component.getAnnotation(Rule.class), Unannotated.RULE));
  }

  private Kind kind() {
    if (type == boolean.class) {
      return Kind.BOOLEAN;
    } else if (type == String.class || type == SiteName.class) {
      return Kind.STRING;
    } else if (type.isEnum()) {
      return Kind.ENUM;
    } else if (type == Duration.class) {
      return Kind.SECONDS;
    }
    return type.getEnclosingClass() == ApiRequest.class ? Kind.OBJECT : Kind.INTEGER;
  }

  private Format format() {
    return type == SiteName.class ? Format.NAME : rule.format();
  }

  /** A field for one item of this list. */
  RequestField item() {
    return new RequestField(name, type, false, true, rule);
  }

  /** The error for a value that is null, of the wrong type, or out of range. */
  InvalidRequestException wrongValue(String path) {
    String expected =
        switch (kind()) {
          case BOOLEAN -> "true or false";
          case STRING -> "text";
          case ENUM -> "one of " + Arrays.toString(type.getEnumConstants());
          case INTEGER -> "a whole number from " + rule.min() + " to " + rule.max();
          case SECONDS ->
              (rule.allowZero() ? "0 or " : "")
                  + "a number from %s to %s".formatted(MIN_SECONDS, maxSeconds());
          case OBJECT -> "an object";
        };
    return InvalidRequestException.field(path, "must be " + (isList ? "a list" : expected));
  }

  /** Checks the limits of an object whose fields and types Jackson has already accepted. */
  static void checkAll(Class<?> record, JsonNode object, String pathPrefix) {
    for (RequestField field : allOf(record)) {
      JsonNode value = object.get(field.name);
      if (value != null) {
        field.check(value, pathPrefix + field.name);
      } else if (field.required) {
        throw InvalidRequestException.field(pathPrefix + field.name, "is required");
      }
    }
  }

  private void check(JsonNode value, String path) {
    // Null never means "absent": a script whose dry_run came out as null must not fail over.
    if (value.isNull()) {
      throw wrongValue(path);
    } else if (isList) {
      if (!inRange(value.size())) {
        throw InvalidRequestException.field(
            path, "must have from " + rule.min() + " to " + rule.max() + " items");
      }
      for (int i = 0; i < value.size(); i++) {
        item().check(value.get(i), path + "[" + i + "]");
      }
    } else if (kind() == Kind.OBJECT) {
      checkAll(type, value, path + ".");
    } else if (kind() == Kind.ENUM && !value.isString()) {
      throw wrongValue(path);
    } else if (kind() == Kind.STRING) {
      checkText(value.asString(), path);
    } else if ((kind() == Kind.INTEGER && !inRange(value.longValue()))
        || (kind() == Kind.SECONDS && !secondsInRange(value.decimalValue()))) {
      throw wrongValue(path);
    }
  }

  private boolean inRange(long number) {
    return number >= rule.min() && number <= rule.max();
  }

  private boolean secondsInRange(BigDecimal seconds) {
    return (rule.allowZero() && seconds.signum() == 0)
        || (seconds.compareTo(MIN_SECONDS) >= 0 && seconds.compareTo(maxSeconds()) <= 0);
  }

  private BigDecimal maxSeconds() {
    return MAX_SECONDS.min(BigDecimal.valueOf(rule.max()));
  }

  private void checkText(String text, String path) {
    String fault;
    if (text.codePointCount(0, text.length()) > MAX_TEXT_LENGTH) {
      fault = "must be at most " + MAX_TEXT_LENGTH + " characters long";
    } else if (!Printable.isPlain(text)) {
      fault = "must be one line, with no control characters";
    } else if (format() == Format.NAME && !NameSyntax.isName(text)) {
      fault = NameSyntax.RULE;
    } else if (format() == Format.COMMIT_ID && !text.matches(COMMIT_PATTERN)) {
      fault = "must be a commit id: 7 to 64 lower-case hexadecimal digits";
    } else if (required && isBlank(text)) {
      fault = "must not be blank";
    } else {
      return;
    }
    throw InvalidRequestException.field(path, fault);
  }

  /** Unlike {@link String#isBlank}, this counts invisible characters as blank. */
  static boolean isBlank(String text) {
    return text.matches("[\\p{Z}\\p{Cf}]*");
  }

  /** The JSON Schema of a request record. It refers to OpenAPI's schemas Name and Text. */
  public static ObjectNode schemaOf(Class<?> record) {
    ObjectNode schema = Json.MAPPER.createObjectNode();
    schema.put("type", "object").put("additionalProperties", false);
    for (RequestField field : allOf(record)) {
      ObjectNode property = field.schema();
      if (!field.rule.doc().isEmpty()) {
        property.put("description", field.rule.doc());
      }
      if (field.rule.defaultValue() != 0) {
        property.put("default", field.rule.defaultValue());
      }
      if (field.required) {
        schema.withArrayProperty("required").add(field.name);
      }
      schema.withObjectProperty("properties").set(field.name, property);
    }
    return schema;
  }

  private ObjectNode schema() {
    ObjectNode schema = Json.MAPPER.createObjectNode();
    if (isList) {
      schema.put("type", "array").set("items", item().schema());
      return withRange(schema, "minItems", "maxItems");
    }
    return switch (kind()) {
      case BOOLEAN -> schema.put("type", "boolean").put("default", false);
      case STRING ->
          switch (format()) {
            case TEXT -> schema.put("$ref", "#/components/schemas/Text");
            case NAME -> schema.put("$ref", "#/components/schemas/Name");
            case COMMIT_ID ->
                schema.put("type", "string").put("pattern", "^" + COMMIT_PATTERN + "$");
          };
      case ENUM ->
          schema
              .put("type", "string")
              .set("enum", Json.MAPPER.valueToTree(type.getEnumConstants()));
      case INTEGER -> {
        schema.put("type", "integer").put("format", type == Integer.class ? "int32" : "int64");
        yield withRange(schema, "minimum", "maximum");
      }
      case SECONDS ->
          schema
              .put("type", "number")
              .put("minimum", rule.allowZero() ? BigDecimal.ZERO : MIN_SECONDS)
              .put("maximum", maxSeconds());
      case OBJECT -> schemaOf(type);
    };
  }

  private ObjectNode withRange(ObjectNode schema, String minKey, String maxKey) {
    schema.put(minKey, rule.min());
    return rule.max() == Long.MAX_VALUE ? schema : schema.put(maxKey, rule.max());
  }
}
