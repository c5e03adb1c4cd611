package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * Where one rewind or rebuild (a job) saves what it would destroy: the operator's files from the
 * data directory, the WAL that the owner lacks and, for a rebuild, all the old data. It is a
 * subdirectory of {@code with.keep_dir}, named by the time. The driver never deletes it.
 */
final class DiscardedDataDir {
  private static final String OPERATOR_FILES = "own-files";
  private static final String WAL = "discarded-wal";
  private static final String NOTE_FILE = "README";
  private static final String SYSTEM_ID_FILE = "cluster";
  private static final String CONNINFO_FILE = "primary_conninfo";

  /**
   * The files that a rewrite replaces. Everything else in a data directory is the operator's, and
   * is put back.
   */
  private static final Pattern MANAGED_BY_POSTGRES =
      Pattern.compile(
          "base|global|pg_(?!log$)[a-z_]+|PG_VERSION|postmaster\\.pid|backup_(label|manifest).*|tablespace_map.*|.*\\.signal|lost\\+found|fenceline\\.(tmp.*|lock)");

  private final PostgresInstance instance;
  private final PostgresPrograms programs;
  private final Path root;
  private final String job;

  DiscardedDataDir(PostgresInstance instance, String job) {
    this.instance = instance;
    this.programs = instance.programs();
    this.job = job;
    this.root =
        instance.settings().keepDir().orElse(Path.of(instance.directory().path() + ".fenceline"));
  }

  static DiscardedDataDir forNewJob(PostgresInstance instance) {
    return new DiscardedDataDir(
        instance,
        DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmssSSS'Z'", Locale.ROOT)
            .withZone(ZoneOffset.UTC)
            .format(Instant.now()));
  }

  String job() {
    return job;
  }

  /**
   * Where a base backup is written before it is moved into place. All jobs of one server use the
   * same directory, so each removes what an interrupted one left. It is deleted without a look at
   * its content, so its name is one that no person or other server would use.
   */
  DataDirectory incoming() {
    UUID server = UUID.nameUUIDFromBytes(instance.directory().path().toString().getBytes(UTF_8));
    return new DataDirectory(root.resolve("incoming-" + server));
  }

  DataDirectory oldData() {
    return new DataDirectory(jobDirectory().path().resolve("old-data"));
  }

  private DataDirectory jobDirectory() {
    return new DataDirectory(root.resolve(job));
  }

  /**
   * Creates the parent directory. Root creates only the default one. A path from the plan is
   * created as the data directory's owner, so that a commit cannot make root write anywhere.
   */
  void prepare(Deadline deadline) {
    try {
      if (instance.settings().keepDir().isEmpty() && !Files.exists(root)) {
        Files.createDirectory(
            root,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        instance.directory().chownToOwner(root);
      }
    } catch (IOException e) {
      throw new DeviceException(
          "cannot create "
              + root
              + ": set with.keep_dir to a directory that PostgreSQL's user can write");
    }
    makeDirectory(root, deadline);
  }

  /** Copies, from a stopped server, all that a rewind would destroy. */
  void save(HistoryComparison comparison, ReplicationLink link, Deadline deadline) {
    DataDirectory data = instance.directory();
    makeDirectory(jobDirectory().path(), deadline);
    copy(data.path(), operatorFiles(data), jobDirectory().path().resolve(OPERATOR_FILES), deadline);
    String note =
        comparison.divergedBytes() == 0 ? "nothing was discarded" : saveWal(comparison, deadline);
    jobDirectory().write(CONNINFO_FILE, link.asSaved(data).toString());
    link.savePassword(jobDirectory());
    jobDirectory().write(SYSTEM_ID_FILE, comparison.local().systemId());
    jobDirectory().write(NOTE_FILE, note + "\n");
    flush(jobDirectory().path(), deadline);
  }

  private String saveWal(HistoryComparison comparison, Deadline deadline) {
    String first = comparison.fork().segmentName(comparison.segmentBytes());
    String last = comparison.local().end().segmentName(comparison.segmentBytes());
    List<String> names =
        instance.directory().list("pg_wal").stream()
            .filter(
                name ->
                    name.endsWith(".history")
                        || (name.matches("[0-9A-F]{24}(\\.partial)?")
                            && name.substring(8, 24).compareTo(first) >= 0
                            && name.substring(8, 24).compareTo(last) <= 0))
            .toList();
    Path copy = jobDirectory().path().resolve(WAL);
    copy(instance.directory().path().resolve("pg_wal"), names, copy, deadline);
    boolean whole = names.stream().anyMatch(name -> name.startsWith(first, 8));
    return "discarded "
        + comparison.divergedBytes()
        + " bytes of WAL, from "
        + comparison.fork()
        + " to "
        + comparison.local().end()
        + (whole
            ? "; a copy is in "
            : "; PostgreSQL had already recycled the start of it, and the rest is in ")
        + copy;
  }

  String systemId() {
    return jobDirectory().read(SYSTEM_ID_FILE).orElseThrow(this::jobFilesMissing);
  }

  String note() {
    return jobDirectory().read(NOTE_FILE).orElseThrow(this::jobFilesMissing).strip();
  }

  /** The primary_conninfo from when the job began, without its password. */
  Conninfo originalConninfo() {
    return Conninfo.parse(jobDirectory().read(CONNINFO_FILE).orElseThrow(this::jobFilesMissing));
  }

  /**
   * The same, naming the saved copy of its password file, since the rewrite replaces the original.
   */
  Conninfo conninfoWithSavedPassfile() {
    Conninfo saved = originalConninfo();
    if (jobDirectory().has(ReplicationLink.PASSFILE)) {
      return saved.with(
          "passfile", jobDirectory().path().resolve(ReplicationLink.PASSFILE).toString());
    }
    Path data = instance.directory().path();
    return saved.with(
        "passfile",
        saved
            .get("passfile")
            .map(data::resolve)
            .filter(file -> file.startsWith(data))
            .map(
                file ->
                    jobDirectory()
                        .path()
                        .resolve(OPERATOR_FILES)
                        .resolve(data.relativize(file))
                        .toString()));
  }

  /**
   * Puts this server's configuration and other files back, in place of those that came from the
   * owner.
   */
  void restoreOperatorFiles(Deadline deadline) {
    DataDirectory data = instance.directory();
    List<String> saved = jobDirectory().list(OPERATOR_FILES);
    for (String name : operatorFiles(data)) {
      remove(data.path().resolve(name), deadline);
    }
    copy(jobDirectory().path().resolve(OPERATOR_FILES), saved, data.path(), deadline);
    flush(data.path(), deadline);
  }

  /**
   * Moves all but {@code PG_VERSION}, entry by entry, since a data directory may be a mount point.
   */
  void moveContents(DataDirectory from, DataDirectory to, Deadline deadline) {
    makeDirectory(to.path(), deadline);
    for (String name : from.list(".")) {
      if (!Set.of(DataDirectory.PG_VERSION, "lost+found").contains(name)
          && !name.startsWith(DataDirectory.TEMPORARY_PREFIX)
          && !tryRename(from.path().resolve(name), to.path().resolve(name))) {
        copy(from.path(), List.of(name), to.path(), deadline);
        flush(to.path(), deadline);
        remove(from.path().resolve(name), deadline);
      }
    }
    flush(to.path(), deadline);
  }

  void remove(Path path, Deadline deadline) {
    programs.runFileTool(deadline, "rm", "-rf", "--one-file-system", "--", path.toString());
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

  private void copy(Path from, List<String> names, Path to, Deadline deadline) {
    makeDirectory(to, deadline);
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

  private void makeDirectory(Path path, Deadline deadline) {
    programs.runFileTool(deadline, "mkdir", "-p", "-m", "700", "--", path.toString());
  }

  private void flush(Path path, Deadline deadline) {
    programs.runFileTool(
        deadline,
        "find",
        path + "/",
        "-name",
        "lost+found",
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

  private static List<String> operatorFiles(DataDirectory directory) {
    return directory.list(".").stream()
        .filter(name -> !MANAGED_BY_POSTGRES.matcher(name).matches())
        .toList();
  }

  private DeviceException jobFilesMissing() {
    return new DeviceException(
        "the unfinished job's files are not in "
            + jobDirectory().path()
            + ": put with.keep_dir back as it was");
  }
}
