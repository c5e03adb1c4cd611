package io.fenceline.drivers.postgres;

import static java.util.stream.Collectors.joining;

import io.fenceline.driver.DeviceException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The options to start a server with: those it last had, held to this directory and port. */
final class StartOptions {
  static final String OWN_TIMELINE = "recovery_target_timeline=current";

  private StartOptions() {}

  /** As {@code pg_ctl -o} takes them, which is through a shell. */
  static String of(PostgresSettings settings, DataDirectory directory, boolean ownTimeline) {
    List<String> options = new ArrayList<>();
    Optional<Path> config = settings.path("config_file");
    List<String> last =
        directory.read("postmaster.opts").map(StartOptions::words).orElse(List.of());
    for (int i = 0; i < last.size(); i++) {
      String word = last.get(i);
      String value = i + 1 < last.size() ? last.get(i + 1) : "";
      if (word.equals("-D")) {
        config = config.or(() -> configIn(Path.of(value)));
        i++;
      } else if (word.equals("-p")
          || (word.equals("-c")
              && (value.equals(OWN_TIMELINE) || value.startsWith("data_directory=")))) {
        i++;
      } else if (word.equals("-c") && value.startsWith("config_file=")) {
        config =
            settings
                .path("config_file")
                .or(() -> Optional.of(Path.of(value.substring("config_file=".length()))));
        i++;
      } else {
        options.add(word);
      }
    }
    config.ifPresent(file -> options.addAll(List.of("-c", "config_file=" + file)));
    options.addAll(
        List.of("-c", "data_directory=" + directory.path(), "-p", String.valueOf(settings.port())));
    if (ownTimeline) {
      options.addAll(List.of("-c", OWN_TIMELINE));
    }
    if (options.stream()
            .noneMatch(option -> option.contains("config_file=") || option.contains("config-file="))
        && !directory.has("postgresql.conf")) {
      throw new DeviceException(directory.path() + " has no postgresql.conf: set with.config_file");
    }
    return options.stream()
        .map(option -> "'" + option.replace("'", "'\\''") + "'")
        .collect(joining(" "));
  }

  /** The file holds the program's path, then each argument in double quotes, none escaped. */
  private static List<String> words(String file) {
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
                    && !Files.exists(given.resolve(DataDirectory.VERSION)));
  }
}
