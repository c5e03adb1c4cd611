package io.fenceline.app.cli;

import io.fenceline.app.client.Exit;
import io.fenceline.app.client.Screen;
import io.fenceline.app.source.DriverCatalog;
import io.fenceline.app.source.EditorSchemas;
import io.fenceline.app.support.Failure;
import io.fenceline.engine.records.Json;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/** The commands that describe what this build understands. */
final class CatalogCommands {
  private CatalogCommands() {}

  @Command(name = "drivers", description = "List the drivers, or one driver's settings.")
  static final class Drivers extends Subcommand {
    @Parameters(arity = "0..1", paramLabel = "DRIVER")
    private @Nullable String name;

    @Mixin private Format format = new Format();

    @Override
    Exit run() {
      Map<String, JsonNode> schemas = new TreeMap<>();
      DriverCatalog.installed()
          .all()
          .forEach(driver -> schemas.put(driver.name(), Json.MAPPER.readTree(driver.schema())));
      Screen screen = format.screen(out());
      screen.document(name == null ? schemas : named(name, schemas));
      screen.table(name == null ? summaries(schemas) : settings(named(name, schemas)));
      return Exit.DONE;
    }

    private static List<List<String>> summaries(Map<String, JsonNode> schemas) {
      return schemas.entrySet().stream()
          .map(driver -> List.of(driver.getKey(), description(driver.getValue())))
          .toList();
    }

    private static List<List<String>> settings(JsonNode schema) {
      List<String> required =
          schema.path("required").valueStream().map(JsonNode::asString).toList();
      return schema.path("properties").properties().stream()
          .map(
              setting ->
                  List.of(
                      setting.getKey(),
                      required.contains(setting.getKey())
                          ? "required"
                          : setting.getValue().path("default").toString(),
                      description(setting.getValue())))
          .toList();
    }

    private static String description(JsonNode schema) {
      return schema.path("description").asString("");
    }
  }

  @Command(name = "schema", description = "Print a JSON Schema that knows the installed drivers.")
  static final class Schema extends Subcommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "NAME",
        description = "availability-plan (the default), shield-policy, secret, or a driver.")
    private String name = EditorSchemas.PLAN;

    @Override
    Exit run() {
      out().println(named(name, new EditorSchemas(DriverCatalog.installed()).byName()));
      return Exit.DONE;
    }
  }

  private static <T> T named(String name, Map<String, T> choices) {
    T found = choices.get(name);
    if (found == null) {
      throw new Failure(name + " is not one of: " + String.join(", ", choices.keySet()));
    }
    return found;
  }
}
