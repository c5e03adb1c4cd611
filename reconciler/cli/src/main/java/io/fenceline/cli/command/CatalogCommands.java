package io.fenceline.cli.command;

import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.driver.Driver;
import io.fenceline.engine.store.Json;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.plans.schema.EditorSchemas;
import io.fenceline.support.UserException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The commands that describe what this build understands. */
final class CatalogCommands {
  private CatalogCommands() {}

  @Command(name = "drivers", description = "List the drivers, or one driver's settings.")
  static final class Drivers extends Subcommand {
    private static final String ORIGIN = "x-origin";

    @Parameters(arity = "0..1", paramLabel = "DRIVER")
    private @Nullable String name;

    @Mixin private OutputFlag output = new OutputFlag();
    @Mixin private PluginFlag plugins = new PluginFlag();

    @Override
    Exit run() {
      DriverCatalog catalog = plugins.drivers(environment());
      Map<String, JsonNode> schemas = new TreeMap<>();
      for (Driver driver :
          Stream.concat(catalog.forTargets().stream(), catalog.forRoutes().values().stream())
              .toList()) {
        ObjectNode schema = (ObjectNode) Json.MAPPER.readTree(driver.schema());
        schemas.put(driver.name(), schema.put(ORIGIN, catalog.origin(driver)));
      }
      Screen screen = output.screen(out());
      screen.document(name == null ? schemas : named(name, schemas));
      screen.table(name == null ? summaries(schemas) : settings(named(name, schemas)));
      return Exit.DONE;
    }

    private static List<List<String>> summaries(Map<String, JsonNode> schemas) {
      return schemas.entrySet().stream()
          .map(
              driver ->
                  List.of(
                      driver.getKey(),
                      driver.getValue().path(ORIGIN).asString(),
                      description(driver.getValue())))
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

  @Command(
      name = "schema",
      description = "Print the JSON Schema of plan files, including the installed drivers.")
  static final class Schema extends Subcommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "NAME",
        description =
            "availability-plan (the default), plan-template, device, shield-policy, secret, or a driver.")
    private String name = EditorSchemas.PLAN;

    @Mixin private PluginFlag plugins = new PluginFlag();

    @Override
    Exit run() {
      out().println(named(name, new EditorSchemas(plugins.drivers(environment())).byName()));
      return Exit.DONE;
    }
  }

  private static <T> T named(String name, Map<String, T> choices) {
    T found = choices.get(name);
    if (found == null) {
      throw new UserException(name + " is not one of: " + String.join(", ", choices.keySet()));
    }
    return found;
  }

  @Command(name = "completion", description = "Print the completion script for bash.")
  static final class Completion extends Subcommand {
    @Override
    Exit run() {
      out().print(AutoComplete.bash(spec().root().name(), spec().root().commandLine()));
      return Exit.DONE;
    }
  }
}
