package io.fenceline.drivers.postgres;

import static io.fenceline.driver.WorkloadProblem.Kind.ARCHIVE_BEHIND;
import static io.fenceline.driver.WorkloadProblem.Kind.ARCHIVE_FAILING;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.WorkloadProblem;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * How a running server's WAL archiving is doing. The archive command may hold a secret, so it is
 * never read.
 *
 * @param waiting the number of files that are ready to be archived
 * @param oldest the name of the file that is next; empty if none is waiting
 * @param oldestWait how long that file has waited
 * @param archived the number of files archived so far, which shows progress
 */
record ArchiveState(
    Status status, long waiting, String oldest, Duration oldestWait, long archived) {
  /** PostgreSQL's archiver looks for work at least this often. */
  private static final Duration LATE = Duration.ofSeconds(60);

  private static final String QUERY =
      """
      select current_setting('archive_mode') = 'always'
          or (current_setting('archive_mode') = 'on' and not pg_is_in_recovery()),
        exists (select from pg_settings where name in ('archive_command', 'archive_library')
          and setting not in ('', '(disabled)')),
        ready.files, replace(ready.oldest, '.ready', ''),
        coalesce(extract(epoch from clock_timestamp() - ready.since)::bigint, 0),
        coalesce(last_failed_time > coalesce(last_archived_time, '-infinity'), false),
        extract(epoch from clock_timestamp() - last_archived_time)::bigint,
        archived_count
      from pg_stat_archiver, (select count(*) files, min(name collate "C") oldest, min(modification) since
        from pg_ls_archive_statusdir() where name like '%.ready') ready""";

  enum Status {
    /** It does not archive in its present role. */
    OFF,
    WORKING,
    /** The last attempt failed. */
    FAILING,
    /** Files have waited long, and none has been archived lately. */
    STUCK,
    /** Files have waited long, but others are being archived. */
    BEHIND,
    /** Files are waiting, and no archive command or library is set. */
    NO_COMMAND
  }

  static ArchiveState read(LocalServer server, Deadline deadline) {
    List<String> row = server.psql(deadline).query(deadline, QUERY);
    long waiting = Long.parseLong(row.get(2));
    Duration oldestWait = Duration.ofSeconds(Long.parseLong(row.get(4)));
    Status status;
    if (row.get(0).equals("f")) {
      status = Status.OFF;
    } else if (waiting == 0) {
      status = Status.WORKING;
    } else if (row.get(1).equals("f")) {
      status = Status.NO_COMMAND;
    } else if (row.get(5).equals("t")) {
      status = Status.FAILING;
    } else if (oldestWait.compareTo(LATE) <= 0) {
      status = Status.WORKING;
    } else {
      // A command that hangs, is not found or is killed is not counted as a failure.
      boolean progressing = !row.get(6).isEmpty() && Long.parseLong(row.get(6)) <= LATE.toSeconds();
      status = progressing ? Status.BEHIND : Status.STUCK;
    }
    return new ArchiveState(status, waiting, row.get(3), oldestWait, Long.parseLong(row.get(7)));
  }

  Optional<WorkloadProblem> problem() {
    String backlog =
        "%d WAL %s waiting, from %s, for %d s"
            .formatted(
                waiting, waiting == 1 ? "file is" : "files are", oldest, oldestWait.toSeconds());
    return switch (status) {
      case OFF, WORKING -> Optional.empty();
      case FAILING ->
          Optional.of(
              new WorkloadProblem(
                  ARCHIVE_FAILING,
                  "archiving fails: " + backlog,
                  "correct the error that the server's log gives at \"archive command failed\""));
      case STUCK ->
          Optional.of(
              new WorkloadProblem(
                  ARCHIVE_FAILING,
                  "archiving makes no progress: " + backlog,
                  "look in the server's log, and for an archive command that hangs: ps -ef --forest"));
      case NO_COMMAND ->
          Optional.of(
              new WorkloadProblem(
                  ARCHIVE_FAILING,
                  "archive_mode is on, but archive_command is empty: " + backlog,
                  "set archive_command and reload, or turn archive_mode off and restart"));
      case BEHIND ->
          Optional.of(
              new WorkloadProblem(
                  ARCHIVE_BEHIND,
                  "archiving is behind: " + backlog,
                  "wait for it to catch up, or make archive_command faster"));
    };
  }
}
