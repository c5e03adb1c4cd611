package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.HostFiles;
import io.fenceline.drivers.support.ProcessTable;
import io.fenceline.drivers.support.Subprocess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * The directory that holds a drill's copy, and the processes that work on it. All that is known
 * about the copy is in there. Only PostgreSQL's user can enter it, and every change in it is made
 * as that user.
 *
 * <pre>
 * data/             the data directory, with its own configuration and pg_wal
 * tablespaces/OID/  what data/pg_tblspc/OID leads to
 * socket/           the server's only socket
 * server.log
 * </pre>
 */
record DrillCopy(Path path) {
  static final String DATA = "data";
  static final String TABLESPACES = "tablespaces";
  static final String SOCKET = "socket";
  static final String LOG = "server.log";

  /** In the environment of each program that works on a copy, so that any node can find it. */
  static final String MARKER = "FENCELINE_DRILL_COPY";

  private static final String SUFFIX = ".fenceline-drill";
  private static final String MORE_ROOM = ": free space, or set with.keep_dir";
  private static final long MIN_MARGIN_BYTES = 64 * 1024 * 1024;
  private static final int LOG_TAIL_BYTES = 64 * 1024;

  /** The copy that exists, or else the first place in which one can be made. */
  static DrillCopy of(PostgresSettings settings) {
    Path data = settings.dataDir();
    // If the data directory is a link to another disk, that disk is where a reflink can work.
    Path real = Files.exists(data) ? MountTable.resolved(data) : data;
    List<Path> places =
        settings
            .keepDir()
            .map(kept -> List.of(kept.resolve("drill-" + idOf(data))))
            .orElseGet(() -> List.of(Path.of(real + SUFFIX), Path.of(data + SUFFIX)));
    return new DrillCopy(
        Stream.concat(
                places.stream().filter(place -> Files.exists(place, LinkOption.NOFOLLOW_LINKS)),
                places.stream().filter(place -> Files.isWritable(HostFiles.directoryOf(place))))
            .findFirst()
            .orElse(places.get(0)));
  }

  private static String idOf(Path path) {
    return UUID.nameUUIDFromBytes(path.toString().getBytes(UTF_8)).toString().substring(0, 13);
  }

  String id() {
    return idOf(path);
  }

  DataDirectory files() {
    return new DataDirectory(path);
  }

  DataDirectory data() {
    return new DataDirectory(path.resolve(DATA));
  }

  void create(PostgresInstance standby, Deadline deadline) {
    requireOutside(standby.directory());
    requireRoom(0);
    if (standby.settings().keepDir().isPresent()) {
      new FileTools(standby.programs(), deadline).makeDirectory(path);
      return;
    }
    try {
      Files.createDirectory(
          path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      standby.directory().chownToOwner(path);
    } catch (IOException e) {
      throw new DeviceException(
          "cannot make " + path + " for the copy (" + e + "): set with.keep_dir");
    }
  }

  private void requireOutside(DataDirectory standby) {
    MountTable mounts = MountTable.read();
    mounts.requireMounted(path);
    List<Path> production = new ArrayList<>(List.of(standby.realPath()));
    for (ExternalDir dir : ExternalDir.of(standby, mounts)) {
      if (dir.isWal()) {
        production.add(dir.path());
      } else {
        dir.contents(standby.version()).forEach(name -> production.add(dir.path().resolve(name)));
      }
    }
    for (Path directory : production) {
      if (MountTable.resolved(path).startsWith(directory)) {
        throw new DeviceException(
            "the copy would be inside the standby's " + directory + ": set with.keep_dir");
      }
    }
  }

  /** Throws unless the bytes fit, and leave so much free that the disk is not filling up. */
  void requireRoom(long bytes) {
    DiskCheck.roomFor(path, bytes + margin(), "the copy, with a margin for the standby,")
        .ifPresent(
            problem -> {
              throw new DeviceException(problem.cause() + MORE_ROOM);
            });
  }

  /** Whether these bytes would use up half of the margin. The drill then gives up. */
  boolean wouldCrowdDisk(long bytes) {
    return DiskCheck.roomFor(path, bytes + margin() / 2, "the copy").isPresent();
  }

  String crowdedDisk() {
    return "the disk of " + path + " came close to full" + MORE_ROOM;
  }

  private long margin() {
    long total = MountTable.nearestExisting(path).toFile().getTotalSpace();
    return Math.max(MIN_MARGIN_BYTES, DiskCheck.ampleBytes(total));
  }

  /** A shell script that runs as the copy's owner, and that {@link #kill} can find. */
  Subprocess script(PostgresPrograms programs, String script, List<String> words, Deadline limit) {
    return programs.shell("umask 077\n" + script, words, limit).env(MARKER, id());
  }

  /** Writes a file without flushing it, which could wait for all that has been copied. */
  void write(PostgresPrograms programs, String name, String text, Deadline deadline) {
    script(programs, "cat >\"$1\"", List.of(path.resolve(name).toString()), deadline)
        .input(text)
        .run(deadline)
        .orThrow();
  }

  /**
   * Makes or replaces links such as {@code pg_tblspc/16384}. They are relative, so they lead into
   * the copy from wherever it is seen.
   */
  void linkTablespaces(PostgresPrograms programs, List<String> links, Deadline deadline) {
    String script =
        """
        set -e; cd "$1"; shift
        mkdir -p data/pg_tblspc
        for link; do
          mkdir -p "tablespaces/${link#*/}"; ln -sfT "../../tablespaces/${link#*/}" "data/$link"
        done""";
    List<String> words = Stream.concat(Stream.of(path.toString()), links.stream()).toList();
    script(programs, script, words, deadline).run(deadline).orThrow();
  }

  String logTail() {
    long from = Math.max(0, path.resolve(LOG).toFile().length() - LOG_TAIL_BYTES);
    return new String(files().readBytes(LOG, from, LOG_TAIL_BYTES), ISO_8859_1);
  }

  /** The postmaster's id on the host. postmaster.pid has its id in the sandbox. */
  Optional<Long> postmaster() {
    List<Long> all = new ServerProcesses(data()).search();
    return all.stream()
        .filter(pid -> ProcessTable.find(pid).filter(it -> !all.contains(it.parent())).isPresent())
        .findFirst();
  }

  /** Ends the server and every program that works on the copy, whichever node started them. */
  void kill(Deadline deadline) {
    ServerProcesses server = new ServerProcesses(data());
    if (!Deadlines.pollUntil(
        deadline, Duration.ofMillis(10), () -> killMarked() && server.kill())) {
      throw new DeviceException("the processes of " + path + " do not end, even when killed");
    }
  }

  /** Returns whether there was none. */
  private boolean killMarked() {
    List<ProcessHandle> marked = ProcessTable.withVariable(MARKER, id());
    marked.forEach(ProcessHandle::destroyForcibly);
    return marked.isEmpty();
  }

  /** It needs nothing of the standby, whose disk may be gone. */
  void remove(Deadline deadline) {
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      kill(deadline);
      delete(files().list("."), deadline);
    }
    try {
      Files.deleteIfExists(path);
    } catch (IOException e) {
      throw new DeviceException("cannot delete " + path + ": " + e);
    }
  }

  void delete(List<String> names, Deadline deadline) {
    FileTools tools = new FileTools(new PostgresPrograms(files()), deadline);
    names.forEach(name -> tools.remove(path.resolve(name)));
  }
}
