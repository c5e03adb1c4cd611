package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Readiness;
import io.fenceline.drivers.support.HostFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Notices a standby whose data has gone back in time, as when someone restores a backup over it.
 * While the owner is down nothing else could tell, and the standby would still count as holding the
 * writes that it once confirmed. So the node remembers how far it had replayed, outside the data
 * directory.
 */
final class ReplayMark {
  /** A restarted node knows the mark only to within this time. */
  private static final Duration SAVE_INTERVAL = Duration.ofSeconds(10);

  /** The end of a stopped server's WAL, which is costly to find. */
  private record StoredEnd(List<Object> controlFile, Lsn end) {}

  private final PostgresInstance instance;
  private final Optional<Path> file;
  private @Nullable Lsn mark;
  private @Nullable Lsn saved;
  private Deadline nextSave = Deadline.after(Duration.ZERO);
  private @Nullable StoredEnd stored;

  ReplayMark(PostgresInstance instance) {
    this.instance = instance;
    this.file = instance.directory().fileOfNode(instance.host(), ".replayed");
  }

  /** Takes in a reading of the running server, and returns it unless the server has lost writes. */
  synchronized Readiness check(ServerState state, Readiness reading) {
    stored = null;
    if (!state.inRecovery()) {
      set(Lsn.START);
    } else if (reading.ready() && reading.qualifier() == null) {
      // After a rewind or a rebuild, the owner's history can end before the old mark.
      if (state.end().isPast(mark()) || Long.valueOf(0).equals(reading.lagBytes())) {
        set(state.end());
      }
    } else if (state.replayedAllWal()
        && reading.qualifier() != Readiness.Qualifier.CANNOT_PROMOTE) {
      return compare(state.end()).orElse(reading);
    }
    return reading;
  }

  /** The same for a server that is not running, going by its files. */
  synchronized Optional<Readiness> checkStopped(Deadline deadline) {
    if (mark().equals(Lsn.START)) {
      return Optional.empty();
    }
    try {
      BasicFileAttributes control =
          Files.readAttributes(
              instance.directory().path().resolve("global/pg_control"), BasicFileAttributes.class);
      List<Object> version = List.of(control.fileKey(), control.lastModifiedTime());
      if (stored == null || !stored.controlFile().equals(version)) {
        stored = new StoredEnd(version, StoredWal.read(instance, deadline).wal().history().end());
      }
      return compare(stored.end());
    } catch (IOException | DeviceException unreadable) {
      // The reading says already that the server is not ready.
      return Optional.empty();
    }
  }

  private Optional<Readiness> compare(Lsn end) {
    return Optional.of(mark())
        .filter(had -> had.isPast(end))
        .map(
            had ->
                Readiness.notReady(
                        "its data has gone back in time: it had replayed up to %s, and its WAL now ends at %s"
                            .formatted(had, end))
                    .withQualifier(Readiness.Qualifier.LOST_WRITES));
  }

  private Lsn mark() {
    if (mark == null) {
      try {
        mark = file.flatMap(HostFiles::read).map(Lsn::parse).orElse(Lsn.START);
      } catch (DeviceException damaged) {
        mark = Lsn.START;
      }
      saved = mark;
    }
    return mark;
  }

  private void set(Lsn end) {
    boolean lowered = mark().isPast(end);
    mark = end;
    if (!end.equals(saved) && (lowered || nextSave.expired())) {
      nextSave = Deadline.after(SAVE_INTERVAL);
      try {
        file.ifPresent(path -> HostFiles.writePrivate(path, end.toString()));
        saved = end;
      } catch (DeviceException diskFull) {
        // The mark in memory still serves, and the node reports its full disk.
      }
    }
  }
}
