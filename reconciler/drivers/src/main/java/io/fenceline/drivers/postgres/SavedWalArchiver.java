package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.Outcome;
import io.fenceline.drivers.support.Deadlines;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Archives the files that {@link UnarchivedWal} has saved, one at a time and in order.
 *
 * <p>The server itself starts its {@code archive_command}, through {@code COPY TO PROGRAM}. So the
 * command has the server's environment, sandbox and log, and the node never sees it or a secret in
 * it. The command runs in the background, because a long statement would hold up a standby's
 * replay.
 */
final class SavedWalArchiver {
  private static final Duration POLL = Duration.ofMillis(10);
  private static final Duration COMMAND_TIMEOUT = Duration.ofMinutes(2);

  /**
   * One file may fail because the archive has it already. Several mean that the archive is down.
   */
  private static final int MAX_FAILURES = 3;

  /** Only PostgreSQL's archiver can call an archive_library, and a standby does not run one. */
  private static final String HAS_COMMAND =
      """
      select current_setting('archive_mode') <> 'off' and current_setting('archive_command') <> ''
        and coalesce(current_setting('archive_library', true), '') = ''""";

  private static final String EXIT_STATUS = "exit-status";

  /**
   * Its arguments are the directory, the file's name and the command. The lock keeps a command that
   * an earlier node process started from running twice at once.
   */
  private static final String SCRIPT =
      """
      exec 8<"$1" 9>"$1/lock"; flock -n 9 && test -e "$1/archive_status/$2.ready" || exit
      if timeout -k 5 %d sh -c "$3" 9>&-
      then flock -u 9; rm -f "$1/archive_status/$2.ready" "$1/$2"
      else status=$?; flock -u 9; echo $status >"$1/%s"
      fi"""
          .formatted(COMMAND_TIMEOUT.toSeconds(), EXIT_STATUS);

  /** An error's context would quote the command, so only its code is passed on. */
  private static final String START =
      """
      declare command text; begin
        perform pg_catalog.set_config('search_path', '', true);
        command := replace(replace(replace(replace(current_setting('archive_command'),
          '%%%%', chr(1)), '%%p', %s), '%%f', %s), chr(1), '%%');
        execute format('copy (select where false) to program %%L',
          %s || chr(39) || replace(command, chr(39), %s) || chr(39) || ' </dev/null &');
      exception when others then
        raise exception 'could not start archive_command: SQLSTATE %%', sqlstate;
      end""";

  private static final String QUOTE_IN_SHELL = "'\\''";

  private final PostgresInstance instance;
  private final UnarchivedWal wal;
  private final List<String> failed = new ArrayList<>();
  private String firstFailure = "";
  private int archived;
  private @Nullable Running running;

  private record Running(String name, Deadline givenUpAt) {}

  SavedWalArchiver(PostgresInstance instance) {
    this.instance = instance;
    this.wal = new UnarchivedWal(instance);
  }

  /** Works until the step ends. The deadline is for a single query. */
  synchronized Outcome advance(Deadline step, Deadline deadline) {
    if (running == null && wal.savedFiles().isEmpty()) {
      return finished();
    }
    // Fails if the port leads to another data directory's server.
    instance.server().state(deadline);
    if (!instance.server().value(HAS_COMMAND, deadline).equals("t")) {
      return Outcome.failed(
          waiting()
              + ", and this server has no archive_command to archive them with: copy them to the archive, and then delete them");
    }
    while (awaitRunning(step)) {
      List<String> left = wal.savedFiles();
      String next = left.stream().filter(name -> !failed.contains(name)).findFirst().orElse(null);
      if (left.isEmpty()) {
        return finished();
      } else if (next == null || failed.size() >= MAX_FAILURES) {
        failed.clear();
        return Outcome.failed(waiting() + "; " + firstFailure);
      } else if (step.expired()) {
        break;
      }
      start(next, deadline);
    }
    return Outcome.inProgress(waiting());
  }

  private Outcome finished() {
    int count = archived;
    archived = 0;
    failed.clear();
    return Outcome.done(count == 0 ? "" : "archived " + files(count));
  }

  private String waiting() {
    DataDirectory saved = wal.saved();
    return "%s in %s not archived yet".formatted(files(wal.savedFiles().size()), saved.path());
  }

  private static String files(int count) {
    return count + (count == 1 ? " WAL file" : " WAL files");
  }

  private void start(String name, Deadline deadline) {
    DataDirectory saved = wal.saved();
    saved.delete(EXIT_STATUS);
    // PostgreSQL's %p is relative to the data directory, and a command may depend on that.
    String directory = "./" + instance.directory().realPath().relativize(saved.realPath());
    // Commands seldom quote %p, so a path that the shell would split is given by its descriptor.
    String path = (directory.matches("[\\w/.-]+") ? directory : "/proc/self/fd/8") + "/" + name;
    String shell = "sh -c %s sh %s %s ".formatted(quoted(SCRIPT), quoted(directory), quoted(name));
    String block =
        START.formatted(
            Psql.literal(path),
            Psql.literal(name),
            Psql.literal(shell),
            Psql.literal(QUOTE_IN_SHELL));
    instance.server().psql(deadline).query(deadline, "do " + Psql.literal(block));
    running = new Running(name, Deadline.after(COMMAND_TIMEOUT.plusSeconds(10)));
  }

  private static String quoted(String word) {
    return "'" + word.replace("'", QUOTE_IN_SHELL) + "'";
  }

  /** Returns whether no command is running any more. */
  private boolean awaitRunning(Deadline step) {
    Running command = running;
    if (command == null) {
      return true;
    }
    DataDirectory saved = wal.saved();
    String name = command.name();
    if (!Deadlines.pollUntil(
        step,
        POLL,
        () -> !saved.has(name) || !exitStatus(saved).isEmpty() || command.givenUpAt().expired())) {
      return false;
    }
    running = null;
    if (!saved.has(name)) {
      archived++;
      return true;
    }
    if (failed.isEmpty()) {
      String status = exitStatus(saved);
      firstFailure =
          "archive_command %s for %s; see the server's log, and delete that file if the archive has all of it"
              .formatted(status.matches("(124|137)?") ? "did not end" : "exited " + status, name);
    }
    failed.add(name);
    return true;
  }

  private static String exitStatus(DataDirectory saved) {
    return saved.read(EXIT_STATUS).map(String::strip).filter(s -> s.matches("\\d{1,3}")).orElse("");
  }
}
