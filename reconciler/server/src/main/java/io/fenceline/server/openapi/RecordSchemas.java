package io.fenceline.server.openapi;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.fenceline.engine.store.Json;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Tick;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Generates the JSON Schemas of response records, as {@link Json} writes them. Every field is
 * required, because a null is written and not left out.
 */
final class RecordSchemas {
  private static final Set<Class<?>> TEXTS =
      Set.of(
          String.class,
          PlanName.class,
          SiteName.class,
          TargetName.class,
          NodeName.class,
          OperationId.class);
  private static final Set<Class<?>> WHOLE_NUMBERS =
      Set.of(int.class, Integer.class, long.class, Long.class, Generation.class, Tick.class);

  private final ObjectNode named;
  private final JsonNode publishedNames;
  private final Map<String, Class<?>> types = new HashMap<>();

  /** Each record or enum that a field refers to is added to {@code named}, unless it is there. */
  RecordSchemas(ObjectNode named, JsonNode publishedNames) {
    this.publishedNames = publishedNames;
    this.named = named;
  }

  /** Adds a record's fields to a schema, as required ones. */
  void describe(Class<?> record, ObjectNode schema) {
    ObjectNode properties = schema.put("type", "object").withObjectProperty("properties");
    for (RecordComponent field : record.getRecordComponents()) {
      properties.set(name(field), schema(field.getAnnotatedType()));
      schema.withArrayProperty("required").add(name(field));
    }
  }

  private ObjectNode schema(AnnotatedType type) {
    ObjectNode schema =
        type instanceof AnnotatedParameterizedType generic
            ? container(generic)
            : plain((Class<?>) type.getType());
    if (!type.isAnnotationPresent(Nullable.class)) {
      return schema;
    } else if (schema.has("type")) {
      String kind = schema.path("type").asString();
      schema.putArray("type").add(kind).add("null");
      return schema;
    }
    ObjectNode either = Json.MAPPER.createObjectNode();
    either.putArray("anyOf").add(schema).add(ofType("null"));
    return either;
  }

  private ObjectNode container(AnnotatedParameterizedType type) {
    AnnotatedType[] of = type.getAnnotatedActualTypeArguments();
    return Map.class.isAssignableFrom((Class<?>) ((ParameterizedType) type.getType()).getRawType())
        ? ofType("object").set("additionalProperties", schema(of[1]))
        : ofType("array").set("items", schema(of[0]));
  }

  private ObjectNode plain(Class<?> type) {
    if (TEXTS.contains(type)) {
      return ofType("string");
    } else if (WHOLE_NUMBERS.contains(type)) {
      return ofType("integer").put("format", "int64");
    } else if (type == boolean.class || type == Boolean.class) {
      return ofType("boolean");
    } else if (type == JsonNode.class) {
      return Json.MAPPER.createObjectNode().put("description", "Any JSON value.");
    } else if (type == Double.class) {
      return ofType("number");
    } else if (type == Duration.class) {
      return ofType("number").put("description", "Seconds.");
    } else if (type == Instant.class) {
      return ofType("string").put("format", "date-time");
    }
    return Json.MAPPER.createObjectNode().put("$ref", "#/components/schemas/" + define(type));
  }

  private String define(Class<?> type) {
    String javaName =
        type.getName().substring(type.getPackageName().length() + 1).replace('$', '.');
    String name = publishedNames.path(javaName).asString(javaName);
    if (types.computeIfAbsent(name, first -> type) != type || !(type.isEnum() || type.isRecord())) {
      throw new IllegalStateException(type + " is no record or enum with a name of its own");
    }
    if (!named.has(name) && type.isEnum()) {
      named.set(
          name, ofType("string").set("enum", Json.MAPPER.valueToTree(type.getEnumConstants())));
    } else if (!named.has(name)) {
      describe(type, named.putObject(name));
    }
    return name;
  }

  private static String name(RecordComponent field) {
    JsonProperty given = field.getAccessor().getAnnotation(JsonProperty.class);
    return given != null
        ? given.value()
        : field.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
  }

  private static ObjectNode ofType(String type) {
    return Json.MAPPER.createObjectNode().put("type", type);
  }
}
