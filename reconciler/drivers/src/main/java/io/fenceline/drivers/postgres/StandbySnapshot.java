package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Drillable.CopyProgress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Takes a base backup of the local standby into a {@link DrillCopy}, with PostgreSQL's backup
 * functions and cp. Unlike pg_basebackup, that can make reflinks, needs no replication login, and
 * includes the WAL that the standby has yet to replay.
 *
 * <p>The backup and the slot that holds its WAL belong to one session, so the standby forgets both
 * however that ends. Files are copied in batches. After each, the finished WAL segments are copied
 * and the slot moves on, so a long copy does not fill the standby's WAL disk.
 */
final class StandbySnapshot {
  /** The position up to which a standby has WAL on disk. */
  static final String FLUSHED =
      "select greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn())";

  private static final long BATCH_BYTES = 256 * 1024 * 1024;
  private static final int BATCH_FILES = 500;
  private static final String CONTROL_FILE = "global/pg_control";

  /** Directories that the copy has, but without their contents. */
  private static final Set<String> EMPTIED =
      Set.of(
          "pg_wal",
          "pg_replslot",
          "pg_dynshmem",
          "pg_notify",
          "pg_serial",
          "pg_snapshots",
          "pg_stat_tmp",
          "pg_subtrans",
          "log",
          "pg_log");

  private static final Pattern SKIPPED =
      Pattern.compile("pgsql_tmp.*|pg_internal\\.init.*|lost\\+found|pg_control");

  /** Replay may delete or replace a file meanwhile. The copy's own replay then does the same. */
  private static final String COPY_FILES =
      """
      cd "$1" && to=$2 && shift 2 || exit
      copy() { cp -P --parents --reflink=auto --no-preserve=mode -t "$to" -- "$@"; }
      copy "$@" 2>/dev/null || for file; do
        copy "$file" 2>/dev/null || copy "$file" || [ ! -e "$file" ] || exit 1
      done""";

  /** A file of the standby, by its path in the data directory. */
  private record Entry(String name, long bytes, Object device) {}

  private final PostgresInstance standby;
  private final DataDirectory source;
  private final DrillCopy copy;
  private final CopyProgress progress;
  private final Deadline deadline;
  private final List<String> directories = new ArrayList<>();
  private final List<Entry> files = new ArrayList<>();

  /** The file system whose files take no room in the copy. */
  private Optional<Object> reflinkDevice = Optional.empty();

  private long doneBytes;
  private long totalBytes;

  StandbySnapshot(
      PostgresInstance standby, DrillCopy copy, CopyProgress progress, Deadline deadline) {
    this.standby = standby;
    this.source = standby.directory();
    this.copy = copy;
    this.progress = progress;
    this.deadline = deadline;
  }

  /** Returns whether the data directory's files are reflinks. */
  boolean take(long segmentBytes) {
    Psql psql = standby.server().psql(deadline);
    PsqlSession session = new PsqlSession(psql.server(), psql.interactive(deadline));
    try {
      new Backup(psql, session, segmentBytes).run();
      return reflinkDevice.isPresent();
    } finally {
      session.logOut();
    }
  }

  /** The part that needs the session. */
  private final class Backup {
    private final Psql psql;
    private final PsqlSession session;
    private final long segmentBytes;
    private final String slot = "'drill_" + copy.id().replace("-", "") + "'";

    /** The first WAL segment that has not been copied. */
    private String nextSegment = "";

    Backup(Psql psql, PsqlSession session, long segmentBytes) {
      this.psql = psql;
      this.session = session;
      this.segmentBytes = segmentBytes;
    }

    void run() {
      boolean old = source.version().equals("14");
      ask("set idle_session_timeout = 0; set client_connection_check_interval = '1s'");
      ask("select pg_create_physical_replication_slot(" + slot + ", true, true)");
      nextSegment =
          segmentAt(
              old
                  ? "select pg_start_backup('fenceline drill', true, false)"
                  : "select pg_backup_start('fenceline drill', true)");
      listDataDirectory();
      List<Entry> expected = new ArrayList<>(files);
      expected.addAll(walUpTo(segmentAt(FLUSHED), true));
      totalBytes = expected.stream().mapToLong(Entry::bytes).sum();
      probeReflinks();
      copy.requireRoom(roomFor(expected));
      makeDirectories();
      copyInBatches(files, this::copyFinishedWal);
      // The control file says how far the copy must replay to be consistent, so it comes last.
      copyInBatches(entry(CONTROL_FILE).stream().toList(), () -> {});
      String label =
          ask(
              "select labelfile from "
                  + (old ? "pg_stop_backup(false, " : "pg_backup_stop(")
                  + "false)");
      copyInBatches(walUpTo(segmentAt(FLUSHED), true), () -> {});
      // This fails if the standby has given up the slot, and may have recycled some of that WAL.
      advanceSlot("pg_last_wal_replay_lsn()");
      ask("select pg_drop_replication_slot(" + slot + ")");
      copy.write(standby.programs(), DrillCopy.DATA + "/backup_label", label, deadline);
      progress.copied(doneBytes, doneBytes);
    }

    private void copyFinishedWal() {
      String replayed = ask("select pg_last_wal_replay_lsn()");
      String current = Lsn.parse(replayed).segmentName(segmentBytes);
      copyInBatches(walUpTo(current, false), () -> {});
      nextSegment = current;
      advanceSlot(Psql.literal(replayed));
    }

    private void advanceSlot(String position) {
      ask("select pg_replication_slot_advance(" + slot + ", " + position + ")");
    }

    /** The segments from {@link #nextSegment} on. The last part also has the timelines' files. */
    private List<Entry> walUpTo(String segment, boolean lastPart) {
      return source.list(ExternalDir.WAL).stream()
          .filter(
              name ->
                  name.matches("[0-9A-F]{24}")
                      ? name.substring(8).compareTo(nextSegment) >= 0
                          && name.substring(8).compareTo(segment) < (lastPart ? 1 : 0)
                      : lastPart && name.endsWith(".history"))
          .flatMap(name -> entry(ExternalDir.WAL + "/" + name).stream())
          .toList();
    }

    private String segmentAt(String query) {
      return Lsn.parse(ask(query)).segmentName(segmentBytes);
    }

    private String ask(String statement) {
      PsqlSession.Answer answer = session.query(deadline, statement);
      if (answer.exit() != 0) {
        throw psql.error(answer.exit(), answer.text());
      }
      return answer.text().replace("\0", "");
    }
  }

  /** Of the files at the top, which are configuration, signals and secrets, it takes one. */
  private void listDataDirectory() {
    entry(DataDirectory.PG_VERSION).ifPresent(files::add);
    directories.addAll(EMPTIED);
    directories.add(ExternalDir.WAL + "/archive_status");
    for (String name : source.list(".")) {
      if (!EMPTIED.contains(name) && isDirectory(name)) {
        listTree(name);
      }
    }
    for (ExternalDir dir : ExternalDir.of(source, MountTable.read())) {
      if (!dir.isWal()) {
        dir.contents(source.version()).forEach(name -> listTree(dir.entry() + "/" + name));
      }
    }
  }

  /** Follows no link. */
  private void listTree(String name) {
    Path path = source.path().resolve(name);
    if (SKIPPED.matcher(path.getFileName().toString()).matches()) {
      return;
    }
    if (!isDirectory(name)) {
      entry(name).ifPresent(files::add);
      return;
    }
    directories.add(name);
    try {
      source.list(name).forEach(child -> listTree(name + "/" + child));
    } catch (DeviceException e) {
      // Replay may have dropped the database.
      if (Files.exists(path)) {
        throw e;
      }
    }
  }

  private boolean isDirectory(String name) {
    return Files.isDirectory(source.path().resolve(name), LinkOption.NOFOLLOW_LINKS);
  }

  /** Empty if it has gone, or is not a plain file. */
  private Optional<Entry> entry(String name) {
    Path path = source.path().resolve(name);
    try {
      Map<String, Object> file =
          Files.readAttributes(path, "unix:size,dev,isRegularFile", LinkOption.NOFOLLOW_LINKS);
      return Boolean.TRUE.equals(file.get("isRegularFile"))
          ? Optional.of(
              new Entry(name, (Long) file.getOrDefault("size", 0L), file.getOrDefault("dev", 0L)))
          : Optional.empty();
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (IOException e) {
      throw new DeviceException("cannot read " + path + ": " + e);
    }
  }

  private void probeReflinks() {
    List<String> words =
        List.of(
            source.path().resolve(CONTROL_FILE).toString(),
            copy.path().resolve("probe").toString());
    String script = "cp --reflink=always -- \"$1\" \"$2\"; status=$?; rm -f \"$2\"; exit $status";
    if (copy.script(standby.programs(), script, words, deadline).run(deadline).exit() == 0) {
      reflinkDevice = entry(CONTROL_FILE).map(Entry::device);
    }
  }

  private long roomFor(List<Entry> entries) {
    return entries.stream()
        .filter(entry -> !reflinkDevice.equals(Optional.of(entry.device())))
        .mapToLong(Entry::bytes)
        .sum();
  }

  private void makeDirectories() {
    copy.linkTablespaces(standby.programs(), ExternalDir.tablespaceLinks(source), deadline);
    String script = "cd \"$1\" && mkdir socket && cd data && xargs -0 mkdir -p --";
    copy.script(standby.programs(), script, List.of(copy.path().toString()), deadline)
        .input(String.join("\0", directories))
        .run(deadline)
        .orThrow();
  }

  private void copyInBatches(List<Entry> entries, Runnable afterEach) {
    for (int from = 0, to = 0; from < entries.size(); from = to) {
      long bytes = 0;
      while (to < entries.size() && to - from < BATCH_FILES && bytes < BATCH_BYTES) {
        bytes += entries.get(to++).bytes();
      }
      List<Entry> batch = entries.subList(from, to);
      if (copy.wouldCrowdDisk(roomFor(batch))) {
        throw new DeviceException(copy.crowdedDisk());
      }
      List<String> words =
          new ArrayList<>(List.of(source.path().toString(), copy.data().path().toString()));
      batch.forEach(entry -> words.add(entry.name()));
      copy.script(standby.programs(), COPY_FILES, words, deadline).run(deadline).orThrow();
      doneBytes += bytes;
      progress.copied(doneBytes, Math.max(doneBytes, totalBytes));
      afterEach.run();
    }
  }
}
