package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.drivers.support.ProcessTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a server was last started, read from its process, so that the driver can start it the same
 * way.
 *
 * @param unit the systemd service that it ran in
 * @param isMainProcess whether it was that service's main process. A server that cron or Patroni
 *     started is in their service, and that service does not start it again
 * @param environment entries of the form NAME=VALUE. They may hold secrets
 * @param limits as options of prlimit
 * @param log the file that took its output
 */
record LastStart(
    @Nullable String unit,
    boolean isMainProcess,
    List<String> environment,
    List<String> limits,
    @Nullable String log) {
  static final LastStart UNKNOWN = new LastStart(null, false, List.of(), List.of(), null);

  private static final Pattern SERVICE =
      Pattern.compile(
          "(?m)^\\d+:(?:name=systemd)?:(?:/[^/\\n]+\\.slice)*/_?([^/\\n]+\\.service)\\b");

  /** A shell can set only such names. Those left out are valid for one start only. */
  private static final Pattern VARIABLE =
      Pattern.compile(
          "(?s)(?!(PGDATA|PG_GRANDPARENT_PID|NOTIFY_SOCKET|INVOCATION_ID|JOURNAL_STREAM|LISTEN_\\w+|WATCHDOG_\\w+)=)[A-Za-z_]\\w*=.*");

  private static final Map<String, String> LIMIT_OPTIONS =
      Map.of(
          "Max cpu time", "cpu",
          "Max file size", "fsize",
          "Max data size", "data",
          "Max stack size", "stack",
          "Max core file size", "core",
          "Max processes", "nproc",
          "Max open files", "nofile",
          "Max locked memory", "memlock",
          "Max address space", "as");

  static LastStart of(long pid) {
    String environment = new String(ProcessTable.read(pid, "environ").getBytes(ISO_8859_1), UTF_8);
    return new LastStart(
        serviceOf(pid).orElse(null),
        false,
        Stream.of(environment.split("\0", -1)).filter(VARIABLE.asMatchPredicate()).toList(),
        limitsOf(pid),
        outputFile(pid));
  }

  LastStart inUnit(@Nullable String service, boolean isMain) {
    return new LastStart(service, isMain, environment, limits, log);
  }

  static Optional<String> serviceOf(long pid) {
    Matcher service = SERVICE.matcher(ProcessTable.read(pid, "cgroup"));
    return service.find() ? Optional.of(service.group(1)) : Optional.empty();
  }

  static List<String> limitsOf(long pid) {
    return ProcessTable.read(pid, "limits")
        .lines()
        .map(line -> line.split(" {2,}", -1))
        .filter(columns -> columns.length > 2 && LIMIT_OPTIONS.containsKey(columns[0]))
        .map(
            columns ->
                "--%s=%s:%s".formatted(LIMIT_OPTIONS.get(columns[0]), columns[1], columns[2]))
        .toList();
  }

  /** Null for a pipe to the logging collector, a socket to the journal, or a terminal. */
  private static @Nullable String outputFile(long pid) {
    try {
      Path file = Files.readSymbolicLink(Path.of("/proc/" + pid + "/fd/2"));
      // Log rotation may have deleted the file.
      String name = file.toString().replaceFirst(" \\(deleted\\)$", "");
      return PostgresSettings.isSafePath(name) && !name.startsWith("/dev/") ? name : null;
    } catch (IOException gone) {
      return null;
    }
  }

  @Override
  public String toString() {
    return "started in " + unit;
  }
}
