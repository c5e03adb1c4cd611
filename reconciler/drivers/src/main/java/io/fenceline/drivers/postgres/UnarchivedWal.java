package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Keeps the WAL that a former primary had not archived when it stopped. A standby archives nothing,
 * and its restartpoints or a rewind would delete those files. So before it follows the owner, they
 * are saved in {@code keep_dir}, from where {@link SavedWalArchiver} archives them. An archive that
 * is down therefore does not keep the site from being a standby.
 *
 * <p>The directory is laid out like {@code pg_wal}, because some archive commands look for {@code
 * archive_status} beside their file. A file's {@code .ready} marker moves there last, so a file
 * with a marker is complete, and an interrupted save can be repeated.
 */
final class UnarchivedWal {
  private static final String STATUS = "archive_status";
  private static final String READY = ".ready";
  private static final String DONE = ".done";
  private static final Pattern MARKER =
      Pattern.compile(
          "[0-9A-F]{8}(\\.history|[0-9A-F]{16}(\\.partial|\\.[0-9A-F]{8}\\.backup)?)\\.ready");
  private static final Pattern ARCHIVE_MODE_OFF = Pattern.compile("(?i)|off|false|no|0");

  /** pg_rewind reads back to the last checkpoint before the fork, which is not known here. */
  private static final long KEPT_FOR_REWIND_BYTES = 4L << 30;

  private final PostgresInstance instance;
  private final DataDirectory wal;

  UnarchivedWal(PostgresInstance instance) {
    this.instance = instance;
    this.wal = new DataDirectory(instance.directory().path().resolve("pg_wal"));
  }

  /** The files in pg_wal that wait to be archived. */
  List<String> waiting() {
    return readyIn(wal);
  }

  DataDirectory saved() {
    return DiscardedDataDir.forNewJob(instance).unarchivedWal();
  }

  /** An operator may delete a file that the archive has, and leave its marker. */
  List<String> savedFiles() {
    DataDirectory saved = saved();
    return readyIn(saved).stream().filter(saved::has).toList();
  }

  /**
   * Saves the files that are part of another server's history, before this one follows it. Diverged
   * WAL never reaches the archive, where a recovery could replay it.
   *
   * @param fork the last position that both servers have
   * @param rewrite whether a rewind or a rebuild comes next
   * @param step when to stop between two files
   * @return false if there are more to save
   */
  boolean save(LocalWal local, Lsn fork, boolean rewrite, Deadline step, Deadline deadline) {
    String mode = ConfigFiles.read(instance).value("archive_mode");
    // With archive_mode = always a standby archives its files itself, unless they are replaced.
    if (ARCHIVE_MODE_OFF.matcher(mode).matches() || (mode.equalsIgnoreCase("always") && !rewrite)) {
      return true;
    }
    if (ReplicationLink.isStreamingSuspended(instance.directory())) {
      markLastSegment(local);
    }
    List<String> names =
        readyIn(wal).stream().filter(name -> belongsInArchive(name, local, fork)).toList();
    if (names.isEmpty()) {
      return true;
    }
    Lsn needed = ControlData.read(instance.programs(), deadline).redo();
    if (local.history().end().isPast(fork)) {
      needed = new Lsn(Math.max(0, Math.min(needed.bytes(), fork.bytes()) - KEPT_FOR_REWIND_BYTES));
    }
    DiscardedDataDir.forNewJob(instance).prepare(deadline);
    for (String name : names) {
      save(name, isBefore(name, needed, local), deadline);
      if (step.expired()) {
        return false;
      }
    }
    return true;
  }

  /** A rewind copies the owner's markers, and those files are the owner's to archive. */
  void dropCopiedMarkers() {
    for (String name : readyIn(wal)) {
      statusOf(wal).write(name + DONE, "");
      statusOf(wal).delete(name + READY);
    }
  }

  /** A primary may have crashed between filling a segment and marking it as ready. */
  private void markLastSegment(LocalWal local) {
    Lsn previous = new Lsn(Math.max(0, local.history().end().bytes() - local.segmentBytes()));
    String name = local.history().walFile(previous, local.segmentBytes());
    if (wal.has(name) && !statusOf(wal).has(name + READY) && !statusOf(wal).has(name + DONE)) {
      statusOf(wal).write(name + READY, "");
    }
  }

  /** A file that the server no longer needs is moved, so a long backlog needs no room. */
  private void save(String name, boolean move, Deadline deadline) {
    FileTools tools = new FileTools(instance.programs(), deadline);
    Path saved = saved().path();
    tools.makeDirectory(saved);
    if (wal.has(name) && move) {
      tools.move(wal.path(), List.of(name), saved);
    } else if (wal.has(name)) {
      DiskCheck.roomFor(
              saved, wal.path().resolve(name).toFile().length(), "WAL that is not archived")
          .ifPresent(
              full -> {
                throw new DeviceException(full.describe() + ", or set with.keep_dir");
              });
      tools.copy(wal.path(), List.of(name), saved);
      tools.flush(saved.resolve(name));
      // A file with no marker would be archived a second time if this server were promoted.
      statusOf(wal).write(name + DONE, "");
    }
    tools.move(statusOf(wal).path(), List.of(name + READY), statusOf(saved()).path());
  }

  private static boolean belongsInArchive(String name, LocalWal local, Lsn fork) {
    long timeline = Long.parseLong(name.substring(0, 8), 16);
    if (!local.history().end().isPast(fork)) {
      return true;
    }
    return name.endsWith(".history")
        ? local.history().spans().stream()
            .anyMatch(span -> span.timeline() == timeline && fork.isPast(span.begin()))
        : isBefore(name, fork, local);
  }

  /** Whether a segment ends at or before a position. A history file is always needed. */
  private static boolean isBefore(String name, Lsn position, LocalWal local) {
    return !name.endsWith(".history")
        && name.substring(8, 24).compareTo(position.segmentName(local.segmentBytes())) < 0;
  }

  private static DataDirectory statusOf(DataDirectory directory) {
    return new DataDirectory(directory.path().resolve(STATUS));
  }

  private static List<String> readyIn(DataDirectory directory) {
    return directory.has(STATUS)
        ? directory.list(STATUS).stream()
            .filter(MARKER.asMatchPredicate())
            .map(marker -> marker.substring(0, marker.length() - READY.length()))
            .toList()
        : List.of();
  }
}
