package io.fenceline.drivers.postgres;

import static io.fenceline.driver.WorkloadProblem.Kind.DISK_FILLING;
import static io.fenceline.driver.WorkloadProblem.Kind.DISK_FULL;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.drivers.support.Subprocess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Checks the disks that hold a server's WAL, data and tablespaces. It needs no running server, and
 * an instance that is kept can be asked every second.
 */
final class DiskCheck {
  private static final long MIB = 1024 * 1024;
  private static final long DEFAULT_SEGMENT_BYTES = 16 * MIB;

  /** Room for the small files that a checkpoint and a promotion write. */
  private static final long MIN_FREE_BYTES = 4 * MIB;

  private static final long MIN_FREE_INODES = 32;

  /** A disk is filling up when less than a tenth is free, unless that is more than this. */
  private static final long AMPLE_BYTES = 100 * 1024 * MIB;

  private static final long AMPLE_INODES = 100_000;

  /** Java cannot count inodes, so that takes a process, and is done less often. */
  private static final Duration INODE_INTERVAL = Duration.ofSeconds(10);

  private final DataDirectory directory;
  private final Map<Path, Inodes> inodes = new ConcurrentHashMap<>();

  /** The total is 0 where the file system has no fixed number. */
  private record Inodes(long free, long total, Deadline validUntil) {}

  DiskCheck(DataDirectory directory) {
    this.directory = directory;
  }

  /** The first reason why a promotion or a checkpoint could fail for lack of a usable disk. */
  Optional<WorkloadProblem> full(Deadline deadline) {
    return problems(deadline).stream().filter(problem -> problem.kind() == DISK_FULL).findFirst();
  }

  /** At most one problem with space for each file system. The full ones come first. */
  List<WorkloadProblem> problems(Deadline deadline) {
    List<WorkloadProblem> problems = new ArrayList<>();
    Set<Object> fileSystems = new HashSet<>();
    Path wal = directory.path().resolve("pg_wal");
    // pg_wal needs the most room, so it stands for the others on its file system.
    for (Path path : Stream.concat(Stream.of(wal, directory.path()), tablespaces()).toList()) {
      try {
        if (!isWritable(path)) {
          problems.add(
              new WorkloadProblem(
                  DISK_FULL,
                  "PostgreSQL cannot write to " + path,
                  "check its owner and mode, and that its disk is not mounted read-only: findmnt -T "
                      + path));
        } else if (fileSystems.add(Files.getAttribute(path, "unix:dev"))) {
          // A promotion copies the last segment to the new timeline, and then needs the next one.
          long needed = MIN_FREE_BYTES + (path.equals(wal) ? 2 * segmentBytes(wal) : 0);
          Stream.concat(space(path, needed).stream(), inodes(path, deadline).stream())
              .min(Comparator.comparing(WorkloadProblem::kind))
              .ifPresent(problems::add);
        }
      } catch (IOException | UncheckedIOException e) {
        // DROP TABLESPACE may have removed the link since it was listed.
        if (path.equals(wal) || Files.isSymbolicLink(path) || Files.exists(path)) {
          problems.add(
              new WorkloadProblem(
                  DISK_FULL,
                  path + " is missing or cannot be read",
                  "mount the disk that it belongs on: ls -ld " + path));
        }
      }
    }
    problems.sort(Comparator.comparing(WorkloadProblem::kind));
    return problems;
  }

  /**
   * Empty if the bytes fit under a path, with room left to start a server. The path need not exist.
   *
   * @param what the data that needs the room, such as "a copy of the owner"
   */
  static Optional<WorkloadProblem> roomFor(Path path, long bytes, String what) {
    Path existing = path.toAbsolutePath();
    while (!Files.exists(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    long free = existing.toFile().getUsableSpace();
    long needed = bytes + MIN_FREE_BYTES;
    return free >= needed
        ? Optional.empty()
        : Optional.of(
            new WorkloadProblem(
                DISK_FULL,
                "the disk of %s has %s free, and %s needs %s"
                    .formatted(path, size(free), what, size(needed)),
                freeSpace(existing)));
  }

  /** A number of bytes for a message, such as "1.5 GiB". */
  static String size(long bytes) {
    int unit = (63 - Long.numberOfLeadingZeros(Math.max(bytes, 1))) / 10;
    return unit == 0
        ? bytes + " bytes"
        : String.format(
            Locale.ROOT, "%.1f %ciB", bytes / Math.pow(1024, unit), "KMGTPE".charAt(unit - 1));
  }

  private static Optional<WorkloadProblem> space(Path path, long needed) {
    return judgeSpace(path, path.toFile().getUsableSpace(), path.toFile().getTotalSpace(), needed);
  }

  /** Some network and FUSE file systems report no size, and are not judged. */
  static Optional<WorkloadProblem> judgeSpace(Path path, long free, long total, long needed) {
    if (total == 0 || free >= Math.max(needed, ampleBytes(total))) {
      return Optional.empty();
    }
    return Optional.of(
        free < needed
            ? new WorkloadProblem(
                DISK_FULL,
                "the disk of %s is full: a promotion or a checkpoint needs %s free"
                    .formatted(path, size(needed)),
                freeSpace(path))
            : new WorkloadProblem(
                DISK_FILLING,
                "the disk of %s has only %s free of %s".formatted(path, size(free), size(total)),
                freeSpace(path)));
  }

  /** The free space below which a disk of this size is filling up. */
  static long ampleBytes(long total) {
    return Math.min(total / 10, AMPLE_BYTES);
  }

  private static String freeSpace(Path path) {
    return "free space or grow the disk, and never delete files in pg_wal: df -h " + path;
  }

  private Optional<WorkloadProblem> inodes(Path path, Deadline deadline) {
    Inodes count = inodes.get(path);
    if (count == null || count.validUntil().expired()) {
      count = countInodes(path, deadline);
      inodes.put(path, count);
    }
    long ample = Math.max(MIN_FREE_INODES, Math.min(count.total() / 10, AMPLE_INODES));
    if (count.total() == 0 || count.free() >= ample) {
      return Optional.empty();
    }
    String fix = "delete files that are not needed, or grow the disk: df -i " + path;
    return Optional.of(
        count.free() < MIN_FREE_INODES
            ? new WorkloadProblem(DISK_FULL, "the disk of " + path + " has run out of inodes", fix)
            : new WorkloadProblem(
                DISK_FILLING,
                "the disk of %s has only %d inodes free of %d"
                    .formatted(path, count.free(), count.total()),
                fix));
  }

  private static Inodes countInodes(Path path, Deadline deadline) {
    Path stat = Subprocess.onPath("stat").findFirst().orElse(Path.of("/usr/bin/stat"));
    String output =
        Files.isExecutable(stat)
            ? new Subprocess("stat", List.of(stat.toString(), "-f", "-c", "%d %c", path + "/"))
                .run(deadline)
                .out()
                .strip()
            : "";
    String[] counts = (output.matches("\\d{1,18} \\d{1,18}") ? output : "0 0").split(" ", -1);
    return new Inodes(
        Long.parseLong(counts[0]), Long.parseLong(counts[1]), Deadline.after(INODE_INTERVAL));
  }

  /** Root may write whatever the mode is, so the mode is checked for the server's user. */
  private boolean isWritable(Path path) throws IOException {
    Set<PosixFilePermission> mode = Files.getPosixFilePermissions(path);
    return Files.isWritable(path)
        && (Files.getAttribute(path, "unix:uid").equals(directory.ownerId())
            ? mode.contains(PosixFilePermission.OWNER_WRITE)
            : mode.contains(PosixFilePermission.GROUP_WRITE)
                || mode.contains(PosixFilePermission.OTHERS_WRITE));
  }

  private Stream<Path> tablespaces() {
    return directory.has("pg_tblspc")
        ? directory.list("pg_tblspc").stream()
            .filter(name -> name.matches("\\d+"))
            .map(directory.path().resolve("pg_tblspc")::resolve)
        : Stream.empty();
  }

  private static long segmentBytes(Path wal) throws IOException {
    try (Stream<Path> files = Files.list(wal)) {
      return files
          .filter(file -> file.getFileName().toString().matches("[0-9A-F]{24}"))
          .mapToLong(file -> file.toFile().length())
          .filter(bytes -> bytes >= MIB && Long.bitCount(bytes) == 1)
          .findFirst()
          .orElse(DEFAULT_SEGMENT_BYTES);
    }
  }
}
