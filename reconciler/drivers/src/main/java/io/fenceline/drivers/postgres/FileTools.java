package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.HostFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Copies, moves and removes whole trees, as the data directory's owner. */
record FileTools(PostgresPrograms programs, Deadline deadline) {
  /** Renames what it can. If it is interrupted, running it again finishes the move. */
  void move(Path from, List<String> names, Path to) {
    makeDirectory(to);
    for (String name : names) {
      Path source = from.resolve(name);
      if (tryRename(source, to.resolve(name))) {
        continue;
      }
      if (!Files.isSymbolicLink(source) && MountTable.read().isMountPoint(source)) {
        move(source, new DataDirectory(source).list("."), to.resolve(name));
      } else {
        copy(from, List.of(name), to);
        flush(to.resolve(name));
        HostFiles.sync(to);
        remove(source);
      }
    }
    HostFiles.sync(to);
    HostFiles.sync(from);
  }

  void remove(Path path) {
    programs.runFileTool(deadline, "rm", "-rf", "--one-file-system", "--", path.toString());
  }

  void copy(Path from, List<String> names, Path to) {
    makeDirectory(to);
    for (String name : names) {
      programs.runFileTool(
          deadline,
          "cp",
          "-RPf",
          "--preserve=mode,timestamps",
          "--",
          from.resolve(name).toString(),
          to.toString());
    }
  }

  void makeDirectory(Path path) {
    programs.runFileTool(deadline, "mkdir", "-p", "-m", "700", "--", path.toString());
  }

  /** Makes a symbolic link, or replaces one. */
  void link(Path link, Path target) {
    makeDirectory(HostFiles.directoryOf(link));
    programs.runFileTool(deadline, "ln", "-sfT", "--", target.toString(), link.toString());
    HostFiles.sync(HostFiles.directoryOf(link));
  }

  void flush(Path path) {
    programs.runFileTool(
        deadline,
        "find",
        path + (Files.isDirectory(path) ? "/" : ""),
        "-name",
        ExternalDir.LOST_AND_FOUND,
        "-prune",
        "-o",
        "(",
        "-type",
        "f",
        "-o",
        "-type",
        "d",
        ")",
        "-exec",
        "sync",
        "{}",
        "+");
  }

  /** The bytes in a tree, without following links. What cannot be read counts as nothing. */
  static long sizeOf(Path path) {
    if (!Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      return Files.isSymbolicLink(path) ? 0 : path.toFile().length();
    }
    return Stream.of(Objects.requireNonNullElse(path.toFile().list(), new String[0]))
        .mapToLong(name -> sizeOf(path.resolve(name)))
        .sum();
  }

  /** pg_rewind and pg_basebackup fail at a directory that they cannot read. */
  static void handOverLostAndFound(Path directory, DataDirectory data) {
    Path found = directory.resolve(ExternalDir.LOST_AND_FOUND);
    try {
      if (Files.isDirectory(found, LinkOption.NOFOLLOW_LINKS)
          && Files.getOwner(directory).equals(Files.getOwner(data.path()))) {
        data.chownToOwner(found);
      }
    } catch (IOException e) {
      throw new DeviceException("cannot give " + found + " to PostgreSQL's user: " + e);
    }
  }

  /**
   * A directory that can be handed to PostgreSQL's user. Root's own temporary directory may be
   * closed to other users, as libpam-tmpdir makes it, and then this one goes in /tmp.
   */
  static Path newTemporaryDirectory(String prefix) throws IOException {
    Path own = Path.of(System.getProperty("java.io.tmpdir")).toRealPath();
    boolean reachable = !HostFiles.nodeIsRoot() || anyUserCanEnter(own);
    return Files.createTempDirectory(reachable ? own : Path.of("/tmp"), prefix);
  }

  private static boolean anyUserCanEnter(Path directory) throws IOException {
    Path parent = directory.getParent();
    return Files.getPosixFilePermissions(directory).contains(PosixFilePermission.OTHERS_EXECUTE)
        && (parent == null || anyUserCanEnter(parent));
  }

  /** Returns false if the two paths are on different file systems. */
  private static boolean tryRename(Path from, Path to) {
    try {
      Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
