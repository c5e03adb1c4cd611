package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.postgres.WalRecordReader.WalRecord;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The WAL that a server has on its disk, whether or not it runs and has replayed it. Finding the
 * end takes pg_controldata and a read of the last segment; after a clean stop, of one record.
 *
 * @param wal its history ends with the last valid record
 * @param acknowledgedEnd at or past everything that a client may have seen acknowledged. It is
 *     before the end only for a crashed primary, whose last records may belong to open transactions
 *     and may never have been sent
 */
record StoredWal(LocalWal wal, Lsn acknowledgedEnd) {
  /** Throws if the files are damaged, since a position that is too low would lose writes. */
  static StoredWal read(PostgresInstance instance, Deadline deadline) {
    DataDirectory directory = instance.directory();
    ControlData control = ControlData.read(instance.programs(), deadline);
    List<String> files = directory.list("pg_wal");
    // A standby may have received a later timeline than pg_control knows of.
    for (long timeline : laterTimelines(files, control)) {
      LocalWal wal = open(directory, control, timeline);
      Optional<StoredWal> followed =
          wal.history().spans().stream()
              .filter(span -> span.timeline() == control.timeline() && canLeave(span, control))
              .findAny()
              .flatMap(span -> scan(wal, control, files))
              .filter(stored -> stored.wal.history().timeline() == timeline);
      if (followed.isPresent()) {
        return followed.get();
      }
    }
    return scan(open(directory, control, control.timeline()), control, files)
        .filter(stored -> !control.minimumRecoveryEnd().isPast(stored.end()))
        .orElseThrow(
            () ->
                new DeviceException(
                    directory.path().resolve("pg_wal")
                        + " lacks WAL that pg_control refers to, from the checkpoint at "
                        + control.checkpoint()
                        + " on: a file is missing or damaged"));
  }

  Lsn end() {
    return wal.history().end();
  }

  /** What another server must reach in order to lose no acknowledged write. */
  WalPosition finalPosition() {
    return WalPosition.endOf(cut(wal, acknowledgedEnd));
  }

  private static List<Long> laterTimelines(List<String> files, ControlData control) {
    return files.stream()
        .filter(name -> !control.lastRanAsPrimary() && name.matches("[0-9A-F]{8}\\.history"))
        .map(name -> Long.parseLong(name.substring(0, 8), 16))
        .filter(timeline -> timeline > control.timeline())
        .sorted(Comparator.reverseOrder())
        .toList();
  }

  /** A server cannot follow a timeline that branches off before what it has replayed. */
  private static boolean canLeave(WalHistory.TimelineSpan span, ControlData control) {
    return span.end().isPast(control.checkpoint())
        && !control.minimumRecoveryEnd().isPast(span.end());
  }

  /** The WAL of a timeline, with no end yet. */
  private static LocalWal open(DataDirectory directory, ControlData control, long timeline) {
    return new LocalWal(
        directory,
        WalHistory.of(
            control.systemId(),
            directory.timelineHistory(timeline),
            timeline,
            new Lsn(Long.MAX_VALUE)),
        control.segmentBytes());
  }

  private static LocalWal cut(LocalWal wal, Lsn end) {
    return new LocalWal(wal.directory(), wal.history().upTo(end), wal.segmentBytes());
  }

  private static Optional<StoredWal> scan(LocalWal wal, ControlData control, List<String> files) {
    WalRecordReader reader = new WalRecordReader(wal);
    long checkpoint = control.checkpoint().bytes();
    // PostgreSQL syncs each segment before it writes the next, so only the last can be torn.
    Optional<WalRecord> first =
        files.stream()
            .filter(name -> name.matches("[0-9A-F]{24}"))
            .map(name -> Lsn.ofSegment(name.substring(8), wal.segmentBytes()).bytes())
            .filter(segment -> segment > checkpoint)
            .distinct()
            .sorted(Comparator.reverseOrder())
            .flatMap(segment -> reader.firstIn(segment).stream())
            .filter(record -> record.previous() >= checkpoint)
            .findFirst()
            .or(() -> reader.at(checkpoint));
    if (first.isEmpty()) {
      return Optional.empty();
    }
    // The records before the first were not read, so any of them may be a commit.
    long acknowledged = first.get().end();
    long end = acknowledged;
    for (Optional<WalRecord> next = first; next.isPresent(); next = reader.after(next.get())) {
      end = next.get().end();
      if (next.get().acknowledgeable() || !control.crashedAsPrimary()) {
        acknowledged = end;
      }
    }
    return Optional.of(new StoredWal(cut(wal, new Lsn(end)), new Lsn(acknowledged)));
  }
}
