package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.HostFiles;
import io.fenceline.drivers.support.StartGateLock;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Reads and writes the files of a data directory. Each write is atomic and synced, and leaves a
 * file of mode 0600 that belongs to the directory's owner.
 */
record DataDirectory(Path path) {
  static final String PG_VERSION = "PG_VERSION";
  static final String STANDBY_SIGNAL = "standby.signal";

  /** Present from just before a promotion is asked for until it is known to be over. */
  static final String PROMOTING_MARKER = "fenceline.promoting";

  /** How the name of every temporary file begins. */
  static final String TEMPORARY_PREFIX = "fenceline.tmp";

  private static final String LOCK_FILE = "fenceline.lock";
  private static final Duration LONGEST_LOCK_WAIT = Duration.ofSeconds(5);
  private static final int MAX_FILE_BYTES = 1024 * 1024;

  private static final Map<Path, Object> MONITORS = new ConcurrentHashMap<>();

  /**
   * What a thread holds while it reads, changes and writes a file. The start gate edits the
   * configuration too, and does not wait for a change to the server that is under way.
   */
  Object monitorOf(String name) {
    return MONITORS.computeIfAbsent(path.resolve(name), file -> new Object());
  }

  boolean has(String name) {
    return Files.exists(path.resolve(name));
  }

  /** Whether both files exist, and the first was made or changed before the second. */
  boolean changedBefore(String name, String other) {
    try {
      return changeTime(name).compareTo(changeTime(other)) < 0;
    } catch (NoSuchFileException e) {
      return false;
    } catch (IOException e) {
      throw failure("read", name, e);
    }
  }

  /** Unlike the modification time, this one is not kept by a copy or a rename. */
  private FileTime changeTime(String name) throws IOException {
    return (FileTime) Files.getAttribute(path.resolve(name), "unix:ctime");
  }

  /** The text of a timeline's history file. The first timeline has none. */
  String timelineHistory(long timeline) {
    String name = String.format("pg_wal/%08X.history", timeline);
    return timeline == 1
        ? ""
        : read(name).orElseThrow(() -> new DeviceException(path.resolve(name) + " is missing"));
  }

  /** Runs work under the lock that orders this server's fences and permits. */
  <T> T locked(Deadline deadline, Supplier<T> work) {
    Deadline third = Deadlines.share(deadline, 3);
    return StartGateLock.withLock(
        path.resolve(LOCK_FILE), Deadlines.cappedAt(third, LONGEST_LOCK_WAIT), work);
  }

  void runLocked(Deadline deadline, Runnable work) {
    locked(
        deadline,
        () -> {
          work.run();
          return true;
        });
  }

  /** Whether a promotion has been asked for, and may not be over. */
  boolean isPromoting() {
    return has(PROMOTING_MARKER) || has("promote");
  }

  Path realPath() {
    try {
      return path.toRealPath();
    } catch (IOException e) {
      throw failure("read", ".", e);
    }
  }

  Optional<RewriteMarker> rewriteMarker() {
    return RewriteMarker.parse(versionFile());
  }

  void advanceRewrite(RewriteMarker.Stage stage) {
    RewriteMarker marker = rewriteMarker().orElseThrow();
    write(PG_VERSION, new RewriteMarker(marker.version(), stage, marker.job()).text());
  }

  /** PostgreSQL's major version, which a {@link RewriteMarker} also gives. */
  String version() {
    String text = versionFile();
    String version = RewriteMarker.parse(text).map(RewriteMarker::version).orElse(text.strip());
    if (!version.matches("\\d{1,3}") || Integer.parseInt(version) < 14) {
      throw new ConfigurationException(path + " is not a data directory of PostgreSQL 14 or later");
    }
    return version;
  }

  private String versionFile() {
    return read(PG_VERSION)
        .orElseThrow(
            () ->
                new ConfigurationException(
                    path
                        + " has no PG_VERSION: mount its disk, or correct with.data_dir, or build a standby there"));
  }

  int ownerId() {
    return id("unix:uid");
  }

  int groupId() {
    return id("unix:gid");
  }

  /** Whether another path leads to this directory. */
  boolean isAt(Path other) {
    try {
      return Files.isSameFile(path, other);
    } catch (IOException e) {
      return false;
    }
  }

  /**
   * Reads a file, and follows no symbolic link. The node may be root, and the directory's owner
   * could otherwise make it read any file.
   */
  Optional<String> read(String name) {
    try (InputStream in = Files.newInputStream(path.resolve(name), LinkOption.NOFOLLOW_LINKS)) {
      byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
      if (bytes.length > MAX_FILE_BYTES) {
        throw new DeviceException(path.resolve(name) + " is larger than 1 MiB");
      }
      return Optional.of(new String(bytes, UTF_8));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (IOException e) {
      throw failure("read", name, e);
    }
  }

  /** Part of a file; empty if there is no such file. */
  byte[] readBytes(String name, long offset, int length) {
    try (FileChannel file = FileChannel.open(path.resolve(name), LinkOption.NOFOLLOW_LINKS)) {
      return Channels.newInputStream(file.position(offset)).readNBytes(length);
    } catch (NoSuchFileException e) {
      return new byte[0];
    } catch (IOException e) {
      throw failure("read", name, e);
    }
  }

  void write(String name, String text) {
    synchronized (monitorOf(name)) {
      replace(name, text);
    }
  }

  private void replace(String name, String text) {
    Path temporary = path.resolve(TEMPORARY_PREFIX + "." + name);
    try {
      Files.deleteIfExists(temporary);
      try (FileChannel file =
          FileChannel.open(
              temporary,
              Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
              HostFiles.OWNER_ONLY)) {
        chownToOwner(temporary);
        for (ByteBuffer bytes = UTF_8.encode(text); bytes.hasRemaining(); ) {
          file.write(bytes);
        }
        file.force(true);
      }
      Files.move(temporary, path.resolve(name), StandardCopyOption.ATOMIC_MOVE);
      HostFiles.sync(path);
    } catch (IOException e) {
      throw failure("write", name, e);
    }
  }

  void delete(String name) {
    try {
      if (Files.deleteIfExists(path.resolve(name))) {
        HostFiles.sync(path);
      }
    } catch (IOException e) {
      throw failure("delete", name, e);
    }
  }

  /** The names in a subdirectory, or with {@code "."} in the directory itself. */
  List<String> list(String name) {
    try (Stream<Path> entries = Files.list(path.resolve(name))) {
      return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
    } catch (IOException e) {
      throw failure("list", name, e);
    }
  }

  /** Gives a file that root has just made to the directory's owner. */
  void chownToOwner(Path file) throws IOException {
    HostFiles.chownToOwnerOf(file, path);
  }

  private int id(String attribute) {
    try {
      return (Integer) Files.getAttribute(path, attribute);
    } catch (IOException e) {
      throw failure("read", ".", e);
    }
  }

  private DeviceException failure(String verb, String name, IOException cause) {
    String what = "cannot " + verb + " " + path.resolve(name).normalize() + ": ";
    if (cause instanceof AccessDeniedException) {
      return new ConfigurationException(
          what + "permission denied; run the node as the directory's owner, or as root");
    }
    return Files.isRegularFile(path)
        ? new ConfigurationException(what + "with.data_dir must name a directory")
        : new DeviceException(what + cause);
  }

  /** Where the node keeps something about this data directory, outside it. */
  Optional<Path> fileOfNode(Host host, String suffix) {
    UUID id = UUID.nameUUIDFromBytes(path.toString().getBytes(UTF_8));
    return host.stateDirectory().map(state -> state.resolve("postgres-" + id + suffix));
  }
}
