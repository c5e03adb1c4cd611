package io.fenceline.drivers.postgres;

import io.fenceline.driver.DeviceException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A part of a data directory that lives elsewhere: {@code pg_wal} if it is a link or a mount, and
 * each linked tablespace. A rebuild replaces what is in it, and leaves it where it is.
 *
 * @param entry its name in the data directory, such as {@code pg_tblspc/16384}
 */
record ExternalDir(String entry, Path path) {
  static final String WAL = "pg_wal";
  static final String TABLESPACES = "pg_tblspc";
  static final String LOST_AND_FOUND = "lost+found";

  /**
   * Where a copy is written, inside the directory that it will replace. Base backups and rewinds
   * that read from this server skip a name with this prefix.
   */
  static final String STAGING = "pgsql_tmp.fenceline-incoming";

  static List<ExternalDir> of(DataDirectory data, MountTable mounts) {
    List<ExternalDir> found = new ArrayList<>();
    Path wal = data.path().resolve(WAL);
    if (Files.isSymbolicLink(wal)) {
      found.add(linked(data, WAL, mounts));
    } else if (mounts.isMountPoint(wal)) {
      found.add(new ExternalDir(WAL, MountTable.resolved(wal)));
    }
    tablespaceLinks(data).forEach(entry -> found.add(linked(data, entry, mounts)));
    return found;
  }

  /** The entries of its tablespaces, except in-place ones, which are plain directories. */
  static List<String> tablespaceLinks(DataDirectory data) {
    return (data.has(TABLESPACES) ? data.list(TABLESPACES) : List.<String>of())
        .stream()
            .map(oid -> TABLESPACES + "/" + oid)
            .filter(entry -> Files.isSymbolicLink(data.path().resolve(entry)))
            .toList();
  }

  private static ExternalDir linked(DataDirectory data, String entry, MountTable mounts) {
    Path target = MountTable.resolved(data.path().resolve(entry));
    if (target.startsWith(data.realPath())) {
      throw new DeviceException(
          data.path().resolve(entry)
              + " leads to "
              + target
              + ", inside the data directory, which a rewind or rebuild replaces: move it outside");
    }
    mounts.requireMounted(target);
    return new ExternalDir(entry, target);
  }

  boolean isWal() {
    return entry.equals(WAL);
  }

  Path staging() {
    return path.resolve(STAGING);
  }

  /**
   * The names in it that are a server's. Other major versions can share a tablespace's location.
   */
  List<String> contents(String version) {
    return (Files.exists(path) ? new DataDirectory(path).list(".") : List.<String>of())
        .stream()
            .filter(
                name ->
                    isWal()
                        ? !Set.of(STAGING, LOST_AND_FOUND).contains(name)
                        : name.matches("PG_" + version + "_\\d+"))
            .toList();
  }
}
