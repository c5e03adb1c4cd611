package io.fenceline.server.openapi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.engine.store.Json;
import io.fenceline.plans.yaml.Yaml;
import io.fenceline.plans.yaml.YamlParser;
import io.fenceline.support.TextFile;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Makes the document of {@code openapi.yaml}. */
public final class OpenApi {
  private static final String FILE = "openapi.yaml";

  private OpenApi() {}

  /** Made when it is first asked for, so that it costs a start nothing. */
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
      JsonNode name = ((ObjectNode) schema).remove("x-record");
      if (name != null) {
        records.describe(type(name.asString()), (ObjectNode) schema);
      }
    }
    ObjectNode document = Json.MAPPER.createObjectNode();
    List.of("openapi", "info", "security", "paths", "components")
        .forEach(part -> document.set(part, written.get(part)));
    return document;
  }

  private static Class<?> type(String name) {
    try {
      return Class.forName(name);
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(FILE + " names " + name, e);
    }
  }
}
