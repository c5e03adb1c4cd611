package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.Settings;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Makes a copy of the owner fit this host, for a build, which has no earlier files to put back. It
 * removes the owner's logs and Fenceline files, and the settings that describe the owner's host. It
 * is safe to run again.
 */
record CopiedConfiguration(PostgresInstance instance, DataDirectory copy, Path ownersDataDir) {
  private static final Pattern OWNERS_FILES =
      Pattern.compile("fenceline\\..*|log|pg_log|promote|.*\\.signal|postmaster\\..*");
  private static final Pattern HOST_SETTING =
      Pattern.compile(
          "(?im)^[ \\t]*(port|listen_addresses|unix_socket_directories|data_directory|hba_file|ident_file|external_pid_file|cluster_name|primary_conninfo|primary_slot_name|promote_trigger_file|recovery_target\\w*|recovery_min_apply_delay|synchronous_standby_names|synchronized_standby_slots)[ \\t=].*$");
  private static final Set<String> WILDCARDS = Set.of("*", "0.0.0.0", "::");
  private static final Set<String> LOOPBACK = Set.of("localhost", "127.0.0.1", "::1");

  /** Returns a remark for the outcome, or nothing. */
  String adapt(Deadline deadline) {
    FileTools files = new FileTools(instance.programs(), deadline);
    boolean hasOwnConfig = new EmptyDataDir(instance.settings()).ownConfig().isPresent();
    for (String name : copy.list(".")) {
      boolean placedByOperator = !name.startsWith("pg_") || name.endsWith(".conf");
      if (OWNERS_FILES.matcher(name).matches()
          || (hasOwnConfig && name.equals(PostgresqlConf.NAME))
          || (placedByOperator && instance.directory().has(name))) {
        files.remove(copy.path().resolve(name));
      }
    }
    CommitSetting.write(copy, null);
    Map<String, String> removed = new TreeMap<>();
    for (PostgresqlConf file : configurationFiles()) {
      file.write(
          HOST_SETTING
              .matcher(PermitFile.withoutIncludeLines(file.read()))
              .replaceAll(
                  line -> {
                    String name = line.group(1).toLowerCase(Locale.ROOT);
                    String value = PostgresqlConf.value(line.group(), name);
                    if (holdsHereToo(name, value)) {
                      return "$0";
                    }
                    removed.put(name, value);
                    // The value is left out, since a primary_conninfo may hold a password.
                    return "# Fenceline removed the owner's " + name + " from this copy.";
                  }));
    }
    if (copy.has(PostgresqlConf.NAME)) {
      PostgresqlConf main =
          new PostgresqlConf(copy.path().resolve(PostgresqlConf.NAME), false, copy);
      main.write(main.read() + "\n" + ownSettings(removed));
    }
    return removed.getOrDefault("synchronous_standby_names", "").isEmpty()
        ? ""
        : "; the owner's synchronous_standby_names was not copied, so set this site's own";
  }

  /** In the order in which they usually apply. */
  private List<PostgresqlConf> configurationFiles() {
    Stream<String> included =
        copy.list(".").stream()
            .filter(name -> Files.isDirectory(copy.path().resolve(name), LinkOption.NOFOLLOW_LINKS))
            .filter(name -> !name.matches("base|global|pg_.*"))
            .flatMap(name -> copy.list(name).stream().map(file -> name + "/" + file));
    return Stream.concat(copy.list(".").stream(), included)
        .filter(name -> name.endsWith(".conf") && !name.startsWith("pg_"))
        .sorted(
            Comparator.comparing((String name) -> name.equals(ReplicationLink.AUTO_CONF))
                .thenComparing(name -> !name.equals(PostgresqlConf.NAME)))
        .map(name -> new PostgresqlConf(copy.path().resolve(name), false, copy))
        .toList();
  }

  private boolean holdsHereToo(String name, String value) {
    return switch (name) {
      case "hba_file", "ident_file" -> existsHere(value);
      case "synchronous_standby_names" -> value.contains("*");
      default -> false;
    };
  }

  private boolean existsHere(String path) {
    return path.startsWith("/")
        && Files.exists(Path.of(path))
        && !Path.of(path).startsWith(ownersDataDir);
  }

  private String ownSettings(Map<String, String> owners) {
    Settings own = instance.settings().values();
    Set<String> listen =
        new LinkedHashSet<>(items(owners.getOrDefault("listen_addresses", "localhost")));
    listen.removeIf(address -> !WILDCARDS.contains(address) && !LOOPBACK.contains(address));
    if (listen.stream().noneMatch(WILDCARDS::contains)) {
      listen.add(own.optionalText("host").orElse("localhost"));
    }
    Optional<String> address = own.optionalText("address");
    address
        .filter(host -> !host.startsWith("/") && listen.stream().noneMatch(WILDCARDS::contains))
        .ifPresent(listen::add);
    List<String> sockets =
        address
            .filter(directory -> directory.startsWith("/"))
            .map(List::of)
            .orElse(
                items(owners.getOrDefault("unix_socket_directories", "")).stream()
                    .filter(this::existsHere)
                    .toList());
    return "port = "
        + instance.settings().port()
        + "\n"
        + line("listen_addresses", List.copyOf(listen))
        + (sockets.isEmpty() ? "" : line("unix_socket_directories", sockets));
  }

  private static List<String> items(String list) {
    return Stream.of(list.split(",", -1)).map(String::strip).toList();
  }

  private static String line(String name, List<String> values) {
    return name
        + " = '"
        + String.join(",", values).replaceAll("['\\\\]", "$0$0").replace("\n", "\\n")
        + "'\n";
  }
}
