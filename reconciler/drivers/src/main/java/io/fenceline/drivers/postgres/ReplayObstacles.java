package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.fenceline.driver.Deadline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Finds and removes what holds up a standby's replay during one catch-up or promotion: a query that
 * conflicts with it, or a {@code restore_command} that hangs. Both can last for ever, and a request
 * for promotion ends neither. It looks at processes, because the server may have no free
 * connection.
 */
final class ReplayObstacles {
  /** How long one run of restore_command may take, or replay may be held up for no known reason. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private static final Pattern STARTUP = Pattern.compile("postgres: (.*: )?startup( .*)?");
  private static final Pattern BUSY_CLIENT =
      Pattern.compile(
          "postgres: (?!(.*: )?walsender ).* (\\[local]|\\S+\\(\\d+\\))(?! idle$)( .*)?");
  private static final List<String> NO_RESTORE =
      List.of("restore_command = '' # while Fenceline promotes this server");

  private final PostgresInstance instance;
  private final Deadline quietConflict = Deadline.after(PATIENCE);
  private long restorePid;
  private Deadline restoreLimit = Deadline.after(PATIENCE);

  ReplayObstacles(PostgresInstance instance) {
    this.instance = instance;
  }

  /**
   * Ends the sessions that run a query or have a transaction open, if replay is waiting for one.
   * With update_process_title off that does not show, so they are also ended after a long wait.
   */
  void endConflictingQueries() {
    if (startupProcess()
        .filter(startup -> title(startup).endsWith(" waiting") || quietConflict.expired())
        .isPresent()) {
      children().stream()
          .filter(process -> BUSY_CLIENT.matcher(title(process)).matches())
          .forEach(ProcessHandle::destroy);
    }
  }

  /** Whether one run of restore_command has outlasted its time, going by the calls so far. */
  boolean restoreCommandHangs() {
    long pid =
        startupProcess()
            .flatMap(startup -> startup.children().findAny())
            .map(ProcessHandle::pid)
            .orElse(0L);
    if (pid != restorePid) {
      restorePid = pid;
      restoreLimit = Deadline.after(PATIENCE);
    }
    return pid != 0 && restoreLimit.expired();
  }

  /** PostgreSQL exits if its restore_command is killed, so only a restart gets past one. */
  void restartWithoutRestoreCommand(Deadline deadline) {
    AutoConf.append(instance.directory(), NO_RESTORE);
    new StandbyStarter(instance).restart(List.of(), deadline);
  }

  /** Takes effect at the next reload. */
  void putBackRestoreCommand() {
    AutoConf.remove(instance.directory(), NO_RESTORE);
  }

  private Optional<ProcessHandle> startupProcess() {
    return children().stream()
        .filter(process -> STARTUP.matcher(title(process)).matches())
        .findAny();
  }

  private List<ProcessHandle> children() {
    return instance.postmaster().running().flatMap(file -> ProcessHandle.of(file.pid())).stream()
        .flatMap(ProcessHandle::children)
        .toList();
  }

  private static String title(ProcessHandle process) {
    try {
      return Files.readString(Path.of("/proc/" + process.pid() + "/cmdline"), ISO_8859_1)
          .replace('\0', ' ')
          .strip();
    } catch (IOException gone) {
      return "";
    }
  }
}
