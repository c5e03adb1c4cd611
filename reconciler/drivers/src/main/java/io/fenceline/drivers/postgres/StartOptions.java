package io.fenceline.drivers.postgres;

import static java.util.stream.Collectors.joining;

import io.fenceline.driver.DeviceException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Builds the options for starting a server: those of its last start, from {@code postmaster.opts},
 * but with this data directory and the plan's port, and with the driver's overrides for one start.
 */
final class StartOptions {
  static final String OWN_TIMELINE = "recovery_target_timeline=current";

  static final String NO_STREAMING = "primary_conninfo=";

  /**
   * The options after this one are the driver's overrides, which the next start does not repeat.
   */
  private static final String OVERRIDES_FOLLOW = "--fenceline.overrides=follow";

  /**
   * It has no comment, so that it is still recognized after ALTER SYSTEM has rewritten the file.
   */
  private static final String OWN_TIMELINE_LINE = "recovery_target_timeline = 'current'";

  private static final String TEMPORARY = " # while Fenceline starts this server";

  private static final Pattern CONFIG = Pattern.compile("(?:--|-c)?config[-_]file=(.+)");

  private StartOptions() {}

  /** The configuration file of the last start, unless that was the default. */
  static Optional<Path> lastConfig(DataDirectory directory) {
    List<String> last = lastArguments(directory);
    int given = last.lastIndexOf("-D") + 1;
    return last.stream()
        .map(CONFIG::matcher)
        .filter(Matcher::matches)
        .map(option -> directory.path().resolve(option.group(1)))
        .reduce((earlier, later) -> later)
        .or(
            () ->
                given > 0 && given < last.size()
                    ? configIn(Path.of(last.get(given)))
                    : Optional.empty());
  }

  /** Whether the driver last started it with an override, which only a restart removes. */
  static boolean hadOverrides(DataDirectory directory) {
    return AutoConf.has(directory, OWN_TIMELINE_LINE)
        || allArguments(directory).stream().anyMatch(List.of(OWN_TIMELINE, NO_STREAMING)::contains);
  }

  /**
   * Replaces the overrides in postgresql.auto.conf, for a start through a systemd unit. Returns
   * false if the file cannot be written.
   */
  static boolean saveForUnit(DataDirectory directory, List<String> overrides) {
    try {
      AutoConf.replace(
          directory,
          line -> line.endsWith(TEMPORARY) || line.equals(OWN_TIMELINE_LINE),
          overrides.stream()
              .map(
                  setting ->
                      setting.equals(OWN_TIMELINE)
                          ? OWN_TIMELINE_LINE
                          : setting.replaceFirst("=", " = '") + "'" + TEMPORARY)
              .toList());
      return true;
    } catch (DeviceException diskFull) {
      return false;
    }
  }

  /**
   * For a server that has read its configuration. Only the timeline stays in the file, so that a
   * restart by hand keeps to it too.
   */
  static void forgetTemporary(DataDirectory directory) {
    saveForUnit(
        directory, AutoConf.has(directory, OWN_TIMELINE_LINE) ? List.of(OWN_TIMELINE) : List.of());
  }

  static List<String> lastArguments(DataDirectory directory) {
    return allArguments(directory).stream()
        .takeWhile(word -> !word.equals(OVERRIDES_FOLLOW))
        .toList();
  }

  private static List<String> allArguments(DataDirectory directory) {
    return directory.read("postmaster.opts").map(StartOptions::parseArguments).orElse(List.of());
  }

  /** The options as one string for {@code pg_ctl -o}, quoted for the shell that it uses. */
  static String of(PostgresSettings settings, DataDirectory directory, List<String> overrides) {
    List<String> options = new ArrayList<>();
    List<String> last = lastArguments(directory);
    for (int i = 0; i < last.size(); i++) {
      String word = last.get(i);
      String value = i + 1 < last.size() ? last.get(i + 1) : "";
      if (word.equals("-D")
          || word.equals("-p")
          || (word.equals("-c")
              && (value.equals(OWN_TIMELINE)
                  || value.startsWith("data_directory=")
                  || CONFIG.matcher(value).matches()))) {
        i++;
      } else if (!CONFIG.matcher(word).matches()) {
        options.add(word);
      }
    }
    Path config = PostgresqlConf.of(settings, directory).path();
    // The default is not named, so that a copy of the directory does not point back at this one.
    if (!config.equals(directory.path().resolve(PostgresqlConf.NAME))) {
      options.addAll(List.of("-c", "config_file=" + config));
    }
    options.addAll(
        List.of("-c", "data_directory=" + directory.path(), "-p", String.valueOf(settings.port())));
    if (!overrides.isEmpty()) {
      options.add(OVERRIDES_FOLLOW);
    }
    overrides.forEach(setting -> options.addAll(List.of("-c", setting)));
    return options.stream().map(PostgresPrograms::shellWord).collect(joining(" "));
  }

  /** The file holds the program's path, then each argument in double quotes, none escaped. */
  private static List<String> parseArguments(String file) {
    String line = file.strip();
    int first = line.indexOf(" \"");
    return first < 0
        ? List.of()
        : List.of(line.substring(first + 2, line.length() - 1).split("\" \"", -1));
  }

  /** A server may be started on a directory that holds only its configuration. */
  private static Optional<Path> configIn(Path given) {
    return Optional.of(given.resolve("postgresql.conf"))
        .filter(
            file ->
                file.isAbsolute()
                    && Files.exists(file)
                    && !Files.exists(given.resolve(DataDirectory.PG_VERSION)));
  }
}
