package io.fenceline.drivers.postgres;

import io.fenceline.driver.DeviceException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The settings with which a server would start, read without running anything: postgresql.conf with
 * the files that it includes, postgresql.auto.conf, and the options of the last start.
 *
 * @param entries in the order in which they apply, so the last of a name wins
 */
record ConfigFiles(DataDirectory directory, List<Assignment> entries) {
  static final String PROMOTES_AT_TARGET =
      "it will promote itself at its recovery target: remove the recovery_target settings, and restart it";
  static final String PROMOTES_BY_FILE =
      "it will promote itself, because its promote_trigger_file exists: ";

  private static final Map<String, Integer> DEFAULT_LIMITS =
      Map.of(
          "max_connections", 100,
          "max_worker_processes", 8,
          "max_wal_senders", 10,
          "max_prepared_transactions", 0,
          "max_locks_per_transaction", 64);
  private static final int MAX_INCLUDE_DEPTH = 10;
  private static final Pattern LINE =
      Pattern.compile(
          "(?m)^[ \\t]*([\\w.]+)(?:[ \\t]*=|[ \\t]|(?='))[ \\t]*(?:'((?:[^'\\\\\\n]|\\\\.|'')*+)'|([^\\s#]+))");
  private static final Pattern OPTION = Pattern.compile("(?:--|-c)?([\\w.-]+)=(.*)");

  record Assignment(String name, String value) {}

  static ConfigFiles read(PostgresInstance instance) {
    return read(instance.settings(), instance.directory());
  }

  static ConfigFiles read(PostgresSettings settings, DataDirectory directory) {
    ConfigFiles config = new ConfigFiles(directory, new ArrayList<>());
    PostgresqlConf main = PostgresqlConf.of(settings, directory);
    config.add(main.read(), main.path(), 0);
    config.add(
        directory.read(ReplicationLink.AUTO_CONF).orElse(""),
        directory.path().resolve(ReplicationLink.AUTO_CONF),
        0);
    for (String argument : StartOptions.lastArguments(directory)) {
      Matcher option = OPTION.matcher(argument);
      if (option.matches()) {
        config.entries.add(new Assignment(option.group(1).replace('-', '_'), option.group(2)));
      }
    }
    return config;
  }

  /** Empty if nothing sets it. */
  String value(String name) {
    return values(name).reduce("", (earlier, later) -> later);
  }

  /** The last value that is not empty. */
  String lastGiven(String name) {
    return values(name).filter(value -> !value.isEmpty()).reduce("", (earlier, later) -> later);
  }

  /** The settings that make recovery end at a target, and not at the end of the WAL. */
  List<String> recoveryTargets() {
    return Stream.of("", "_lsn", "_name", "_time", "_xid")
        .map(kind -> "recovery_target" + kind)
        .filter(name -> !value(name).isEmpty())
        .toList();
  }

  Optional<Path> presentTriggerFile() {
    return presentTriggerFile(directory, value("promote_trigger_file"));
  }

  /** The file of {@code promote_trigger_file}, if it exists. PostgreSQL 16 dropped the setting. */
  static Optional<Path> presentTriggerFile(DataDirectory directory, String setting) {
    return Optional.of(setting)
        .filter(name -> !name.isEmpty())
        .map(directory.path()::resolve)
        .filter(Files::exists);
  }

  /** Why a standby with these settings would become a primary without being asked. */
  Optional<String> whyItPromotesItself() {
    return value("recovery_target_action").equalsIgnoreCase("promote")
            && !recoveryTargets().isEmpty()
        ? Optional.of(PROMOTES_AT_TARGET)
        : presentTriggerFile().map(file -> PROMOTES_BY_FILE + file);
  }

  /** Overrides the recovery targets from the next start on, and returns whether there were any. */
  boolean clearRecoveryTargets() {
    List<String> lines =
        recoveryTargets().stream().map(name -> name + " = '' # cleared by Fenceline").toList();
    if (!lines.isEmpty()) {
      AutoConf.append(directory, lines);
    }
    return !lines.isEmpty();
  }

  /**
   * The settings that must be raised for a start as a standby. PostgreSQL refuses one if a limit
   * such as max_connections is lower than it was on the primary that wrote the WAL.
   */
  List<String> limitsToRaise(ControlData control) {
    return DEFAULT_LIMITS.entrySet().stream()
        .filter(
            limit ->
                control.standbyLimit(limit.getKey())
                    > (value(limit.getKey()).matches("\\d{1,9}")
                        ? Long.parseLong(value(limit.getKey()))
                        : limit.getValue()))
        .map(limit -> limit.getKey() + "=" + control.standbyLimit(limit.getKey()))
        .sorted()
        .toList();
  }

  Stream<String> values(String name) {
    return entries.stream()
        .filter(entry -> entry.name().equalsIgnoreCase(name))
        .map(Assignment::value);
  }

  private void add(String text, Path file, int depth) {
    if (depth > MAX_INCLUDE_DEPTH) {
      throw new DeviceException(file + " is nested too deeply in include lines");
    }
    for (Matcher line = LINE.matcher(text); line.find(); ) {
      String value =
          Objects.requireNonNullElse(line.group(2), line.group(3))
              .replaceAll("\\\\(.)|'(')", "$1$2");
      switch (line.group(1).toLowerCase(Locale.ROOT)) {
        case "include", "include_if_exists" -> include(file.resolveSibling(value), depth);
        case "include_dir" -> {
          Path folder = file.resolveSibling(value);
          if (Files.isDirectory(folder)) {
            new DataDirectory(folder)
                .list(".").stream()
                    .filter(name -> name.endsWith(".conf") && !name.startsWith("."))
                    .forEach(name -> include(folder.resolve(name), depth));
          }
        }
        default -> entries.add(new Assignment(line.group(1), value));
      }
    }
  }

  /** A missing file sets nothing. The start permit is one, until the node has written it. */
  private void include(Path file, int depth) {
    if (Files.isRegularFile(file)) {
      add(new PostgresqlConf(file, true, directory).read(), file, depth + 1);
    }
  }
}
