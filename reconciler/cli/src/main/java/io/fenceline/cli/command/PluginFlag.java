package io.fenceline.cli.command;

import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.server.plugins.Plugins;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --plugin-dir}, for every command that reads plans or describes drivers. */
final class PluginFlag {
  private static final String VARIABLE = "FENCELINE_PLUGIN_DIR";

  @Option(
      names = "--plugin-dir",
      paramLabel = "DIR",
      description = "A directory of jars with additional drivers. Default: " + VARIABLE + ".")
  private @Nullable Path directory;

  /**
   * An empty value means no directory. As a path it would be the current directory, which in CI is
   * a pull request's checkout, whose jars must not be run.
   */
  @Nullable Path directory(Map<String, String> environment) {
    Path named = directory == null ? Path.of(environment.getOrDefault(VARIABLE, "")) : directory;
    return named.toString().isEmpty() ? null : named;
  }

  DriverCatalog drivers(Map<String, String> environment) {
    return Plugins.catalog(directory(environment));
  }
}
