package io.fenceline.server.openapi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.api.ApiRequest;
import io.fenceline.api.RequestField;
import io.fenceline.engine.store.Json;
import io.fenceline.plans.yaml.Yaml;
import io.fenceline.plans.yaml.YamlParser;
import io.fenceline.support.TextFile;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds the OpenAPI document from {@code openapi.yaml}, which lists the routes, and from the
 * request and response records that it names.
 */
public final class OpenApi {
  private static final String FILE = "openapi.yaml";

  private OpenApi() {}

  /** Built on first use, so that it does not slow a node's start. */
  private static final class Lazy {
    static final String JSON = build().toPrettyString();
  }

  public static String json() {
    return Lazy.JSON;
  }

  private static ObjectNode build() {
    List<Yaml> parsed = new ArrayList<>();
    YamlParser.parse(
        FILE,
        TextFile.bundled(FILE).getBytes(UTF_8),
        parsed::add,
        problem -> {
          throw new IllegalStateException(problem.toString());
        });
    ObjectNode written = Json.MAPPER.valueToTree(parsed.get(0).plain());
    ObjectNode schemas = written.withObject("/components/schemas");
    RecordSchemas records = new RecordSchemas(schemas, written.path("x-names"));
    for (JsonNode schema : List.copyOf(schemas.values())) {
      JsonNode names = ((ObjectNode) schema).remove("x-record");
      if (names != null) {
        (names.isArray() ? names.valueStream() : Stream.of(names))
            .forEach(name -> records.describe(type(name.asString()), (ObjectNode) schema));
      }
    }
    written.findParents("x-request").forEach(operation -> addRequestBody((ObjectNode) operation));
    ObjectNode document = Json.MAPPER.createObjectNode();
    List.of("openapi", "info", "security", "paths", "components")
        .forEach(part -> document.set(part, written.get(part)));
    return document;
  }

  private static void addRequestBody(ObjectNode operation) {
    String name = ApiRequest.class.getName() + "$" + operation.remove("x-request").asString();
    ObjectNode schema = RequestField.schemaOf(type(name));
    ObjectNode body = operation.withObjectProperty("requestBody");
    if (schema.has("required")) {
      body.put("required", true);
    }
    body.putObject("content").putObject("application/json").set("schema", schema);
  }

  private static Class<?> type(String name) {
    try {
      return Class.forName(name);
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(FILE + " names " + name, e);
    }
  }
}
