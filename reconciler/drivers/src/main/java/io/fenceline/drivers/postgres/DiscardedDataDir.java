package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.HostFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * Where one rewind or rebuild (a job) saves what it would destroy: the operator's files from the
 * data directory, the WAL that the owner lacks and, for a rebuild, all the old data. It is a
 * subdirectory of {@code with.keep_dir}, named by the time. The driver never deletes it.
 */
final class DiscardedDataDir {
  private static final String SUFFIX = ".fenceline";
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
          "pgsql_tmp.*|base|global|pg_(?!log$)[a-z_]+|PG_VERSION|postmaster\\.pid|backup_(label|manifest).*|tablespace_map.*|.*\\.signal|lost\\+found|fenceline\\.(tmp.*|lock)");

  private final PostgresInstance instance;
  private final PostgresPrograms programs;
  private final Path root;
  private final String job;

  DiscardedDataDir(PostgresInstance instance, String job) {
    this.instance = instance;
    this.programs = instance.programs();
    this.job = job;
    this.root = instance.settings().keepDir().orElseGet(() -> defaultRoot(instance.directory()));
  }

  /** If the data directory is a link to another disk, the old data stays on that disk. */
  private static Path defaultRoot(DataDirectory data) {
    Path beside = Path.of(data.path() + SUFFIX);
    Path besideTarget = Path.of(data.realPath() + SUFFIX);
    return !Files.exists(beside) && Files.isWritable(MountTable.nearestExisting(besideTarget))
        ? besideTarget
        : beside;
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
   * its content, so its name is one that no person or other server would use. It is on the data
   * directory's disk, and so inside that directory if {@code keep_dir} is not.
   */
  DataDirectory incoming() {
    Path kept = root.resolve("incoming-" + serverId());
    Path data = instance.directory().path();
    return new DataDirectory(
        Files.exists(kept) || MountTable.read().onSameMount(data, root)
            ? kept
            : data.resolve(ExternalDir.STAGING));
  }

  /** Where {@link UnarchivedWal} is saved. It belongs to the server, and not to one job. */
  DataDirectory unarchivedWal() {
    return new DataDirectory(root.resolve("unarchived-wal-" + serverId()));
  }

  private UUID serverId() {
    return UUID.nameUUIDFromBytes(instance.directory().path().toString().getBytes(UTF_8));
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
    if (instance.settings().keepDir().isEmpty()) {
      createAsRootIfMissing(root);
    }
    new FileTools(programs, deadline).makeDirectory(root);
  }

  private void createAsRootIfMissing(Path path) {
    try {
      if (!Files.exists(path)) {
        Files.createDirectory(
            path,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        instance.directory().chownToOwner(path);
      }
    } catch (IOException e) {
      throw new DeviceException(
          "cannot create "
              + path
              + ": set with.keep_dir to a directory that PostgreSQL's user can write");
    }
  }

  /** Copies, from a stopped server, all that a rewind would destroy. */
  void save(HistoryComparison comparison, ReplicationLink link, Deadline deadline) {
    FileTools files = new FileTools(programs, deadline);
    DataDirectory data = instance.directory();
    files.makeDirectory(jobDirectory().path());
    files.copy(data.path(), operatorFiles(data), jobDirectory().path().resolve(OPERATOR_FILES));
    String note =
        comparison.divergedBytes() == 0 ? "nothing was discarded" : saveWal(comparison, deadline);
    jobDirectory().write(CONNINFO_FILE, link.asSaved(data).toString());
    link.savePassword(jobDirectory());
    jobDirectory().write(SYSTEM_ID_FILE, comparison.local().systemId());
    jobDirectory().write(NOTE_FILE, note + "\n");
    files.flush(jobDirectory().path());
  }

  private String saveWal(HistoryComparison comparison, Deadline deadline) {
    FileTools files = new FileTools(programs, deadline);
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
    files.copy(instance.directory().path().resolve("pg_wal"), names, copy);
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
    FileTools files = new FileTools(programs, deadline);
    DataDirectory data = instance.directory();
    List<String> saved = jobDirectory().list(OPERATOR_FILES);
    for (String name : operatorFiles(data)) {
      files.remove(data.path().resolve(name));
    }
    files.copy(jobDirectory().path().resolve(OPERATOR_FILES), saved, data.path());
    files.flush(data.path());
  }

  /** Moves the old data out, and leaves the links and mounts of {@link ExternalDir}s in place. */
  void moveOut(Deadline deadline) {
    FileTools files = new FileTools(programs, deadline);
    DataDirectory data = instance.directory();
    MountTable mounts = MountTable.read();
    List<ExternalDir> external = ExternalDir.of(data, mounts);
    files.makeDirectory(oldData().path());
    for (ExternalDir dir : external) {
      Path entry = oldData().path().resolve(dir.entry());
      Optional<Path> beside = besideOnItsOwnDisk(dir, mounts);
      if (beside.isPresent()) {
        createAsRootIfMissing(HostFiles.directoryOf(beside.get()));
        files.link(entry, beside.get());
      }
      files.move(dir.path(), dir.contents(data.version()), beside.orElse(entry));
    }
    if (data.has(ExternalDir.TABLESPACES)) {
      files.move(
          data.path().resolve(ExternalDir.TABLESPACES),
          inPlaceTablespaces(),
          oldData().path().resolve(ExternalDir.TABLESPACES));
    }
    files.move(data.path(), entriesToMoveOut(external), oldData().path());
  }

  /** The bytes of old data that a rename cannot move, by where they will be written. */
  Map<Path, Long> bytesToCopyOut() {
    DataDirectory data = instance.directory();
    MountTable mounts = MountTable.read();
    List<ExternalDir> external = ExternalDir.of(data, mounts);
    List<Path> copied = new ArrayList<>();
    if (!mounts.onSameMount(data.path(), root)) {
      entriesToMoveOut(external).forEach(name -> copied.add(data.path().resolve(name)));
      copied.add(data.path().resolve(ExternalDir.TABLESPACES));
    }
    for (ExternalDir dir : external) {
      if (!mounts.onSameMount(dir.path(), root) && besideOnItsOwnDisk(dir, mounts).isEmpty()) {
        dir.contents(data.version()).forEach(name -> copied.add(dir.path().resolve(name)));
      }
    }
    return copied.isEmpty()
        ? Map.of()
        : Map.of(root, copied.stream().mapToLong(FileTools::sizeOf).sum());
  }

  /**
   * Where to keep what a directory on another disk holds, without copying it. A mount point has no
   * such place: a later pg_rewind would delete whatever was kept inside it.
   */
  private Optional<Path> besideOnItsOwnDisk(ExternalDir dir, MountTable mounts) {
    Path beside = Path.of(dir.path() + SUFFIX);
    return !mounts.onSameMount(dir.path(), root)
            && mounts.onSameMount(dir.path(), beside)
            && new DataDirectory(dir.path()).ownerId() == instance.directory().ownerId()
            && Files.isWritable(MountTable.nearestExisting(beside))
        ? Optional.of(beside.resolve(job))
        : Optional.empty();
  }

  private List<String> inPlaceTablespaces() {
    Path tablespaces = instance.directory().path().resolve(ExternalDir.TABLESPACES);
    return instance.directory().list(ExternalDir.TABLESPACES).stream()
        .filter(oid -> !Files.isSymbolicLink(tablespaces.resolve(oid)))
        .toList();
  }

  private List<String> entriesToMoveOut(List<ExternalDir> external) {
    Set<String> staying =
        Set.of(
            DataDirectory.PG_VERSION,
            ExternalDir.LOST_AND_FOUND,
            ExternalDir.STAGING,
            ExternalDir.TABLESPACES);
    return instance.directory().list(".").stream()
        .filter(name -> !staying.contains(name) && !name.startsWith(DataDirectory.TEMPORARY_PREFIX))
        .filter(name -> external.stream().noneMatch(dir -> dir.entry().equals(name)))
        .toList();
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
