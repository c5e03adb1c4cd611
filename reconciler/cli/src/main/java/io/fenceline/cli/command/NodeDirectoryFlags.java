package io.fenceline.cli.command;

import io.fenceline.server.devices.DirectoryHost;
import io.fenceline.server.devices.DriverDevices;
import io.fenceline.server.plugins.Plugins;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/**
 * Lets {@code release} and {@code relax --local} find the directories of this host's node as {@code
 * serve} does.
 */
final class NodeDirectoryFlags {
  private static final Path PACKAGE_CONFIG = Path.of("/etc/fenceline/fenceline.yaml");
  private static final String DATA = "--data-dir";
  private static final String SECRETS = "--secrets-dir";
  private static final String EXEC = "--exec-dir";
  private static final String PLUGINS = "--plugin-dir";

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description =
          "The node's configuration file. Default: /etc/fenceline/fenceline.yaml, unless --data-dir is given.")
  private @Nullable Path config;

  @Option(names = DATA, paramLabel = "DIR", description = "The node's data directory.")
  private @Nullable Path data;

  @Option(
      names = SECRETS,
      paramLabel = "DIR",
      description = "The directory of secrets, with one file for each.")
  private @Nullable Path secrets;

  @Option(
      names = EXEC,
      paramLabel = "DIR",
      description = "The directory of the programs that the exec driver may run.")
  private @Nullable Path exec;

  @Mixin private PluginFlag plugins = new PluginFlag();

  /** Null where the node has no such directory. */
  record Directories(
      Path data, @Nullable Path secrets, @Nullable Path exec, @Nullable Path plugins) {
    DriverDevices devices() {
      return new DriverDevices(
          Plugins.catalog(plugins).all(), new DirectoryHost(secrets, exec, null));
    }
  }

  /** The user of this host who runs the command. */
  static String who(Subcommand command) {
    String user = System.getProperty("user.name");
    String throughSudo = command.environment().get("SUDO_USER");
    return throughSudo == null ? user : throughSudo + " (as " + user + ")";
  }

  boolean anyGiven() {
    return Stream.of(config, data, secrets, exec).anyMatch(Objects::nonNull);
  }

  Directories find(Subcommand command) {
    ServeFlags options = new ServeFlags();
    Path file =
        config == null && data == null && !Files.notExists(PACKAGE_CONFIG)
            ? PACKAGE_CONFIG
            : config;
    if (file != null) {
      // Only the directories are read. A bad value of another setting may be why the node is down,
      // and must not stop this command too.
      Set<String> wanted = Set.of(DATA, SECRETS, EXEC, PLUGINS);
      new ConfigFile(file, options)
          .applyExcept(flag -> !wanted.contains(flag) || value(command.spec(), flag) != null);
    }
    CommandSpec configured = CommandSpec.forAnnotatedObject(options);
    Map<String, String> environment = command.environment();
    return new Directories(
        Objects.requireNonNullElseGet(
            either(value(configured, DATA), data), () -> ServeFlags.defaultDataDir(environment)),
        either(value(configured, SECRETS), secrets),
        either(value(configured, EXEC), exec),
        either(value(configured, PLUGINS), plugins.directory(environment)));
  }

  private static @Nullable Path value(CommandSpec spec, String flag) {
    return spec.findOption(flag).getValue();
  }

  private static @Nullable Path either(@Nullable Path first, @Nullable Path second) {
    return first == null ? second : first;
  }
}
