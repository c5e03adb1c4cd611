package io.fenceline.drivers.postgres;

import static java.util.stream.Collectors.joining;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Builds the options for starting a server: those of its last start, from {@code postmaster.opts},
 * but with this data directory and the plan's port.
 */
final class StartOptions {
  static final String OWN_TIMELINE = "recovery_target_timeline=current";

  static final String NO_STREAMING = "primary_conninfo=";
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
    return lastArguments(directory).stream()
        .anyMatch(List.of(OWN_TIMELINE, NO_STREAMING)::contains);
  }

  static List<String> lastArguments(DataDirectory directory) {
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
                  || value.equals(NO_STREAMING)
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
    overrides.forEach(setting -> options.addAll(List.of("-c", setting)));
    return options.stream()
        .map(option -> "'" + option.replace("'", "'\\''") + "'")
        .collect(joining(" "));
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
