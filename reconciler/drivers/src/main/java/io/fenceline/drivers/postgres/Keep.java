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

/** One job's directory of things kept: the server's own files, discarded WAL, and the old data. */
final class Keep {
  private static final String OWN_FILES = "own-files";
  private static final String WAL = "discarded-wal";
  private static final String NOTE = "README";
  private static final String CLUSTER = "cluster";
  private static final String LINK = "primary_conninfo";

  /** What PostgreSQL manages. All else in a data directory is the operator's, and survives. */
  private static final Pattern MANAGED =
      Pattern.compile(
          "base|global|pg_(?!log$)[a-z_]+|PG_VERSION|postmaster\\.pid|backup_(label|manifest).*|tablespace_map.*|.*\\.signal|lost\\+found|fenceline\\.(tmp.*|lock)");

  private final Instance instance;
  private final Path root;
  private final String job;

  Keep(Instance instance, String job) {
    this.instance = instance;
    this.job = job;
    this.root =
        instance.settings().keepDir().orElse(Path.of(instance.directory().path() + ".fenceline"));
  }

  static Keep fresh(Instance instance) {
    return new Keep(
        instance,
        DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmssSSS'Z'", Locale.ROOT)
            .withZone(ZoneOffset.UTC)
            .format(Instant.now()));
  }

  String job() {
    return job;
  }

  /**
   * Shared by one server's jobs, so that each copy clears away the one that was cut short. It is
   * deleted unseen, so its name is one that no other server, and no person, gives a directory.
   */
  DataDirectory incoming() {
    UUID server = UUID.nameUUIDFromBytes(instance.directory().path().toString().getBytes(UTF_8));
    return new DataDirectory(root.resolve("incoming-" + server));
  }

  DataDirectory oldData() {
    return new DataDirectory(files().path().resolve("old-data"));
  }

  private DataDirectory files() {
    return new DataDirectory(root.resolve(job));
  }

  /** Root makes only the default directory; one that the plan names must be the owner's to make. */
  void prepare(Deadline deadline) {
    try {
      if (instance.settings().keepDir().isEmpty() && !Files.exists(root)) {
        Files.createDirectory(
            root,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        instance.directory().handOver(root);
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
  void save(Comparison comparison, Link link, Deadline deadline) {
    DataDirectory data = instance.directory();
    makeDirectory(files().path(), deadline);
    copy(data.path(), ownFiles(data), files().path().resolve(OWN_FILES), deadline);
    String note =
        comparison.divergedBytes() == 0 ? "nothing was discarded" : saveWal(comparison, deadline);
    files().write(LINK, link.configured(data).toString());
    link.savePassword(files());
    files().write(CLUSTER, comparison.local().cluster());
    files().write(NOTE, note + "\n");
    flush(files().path(), deadline);
  }

  private String saveWal(Comparison comparison, Deadline deadline) {
    String first = comparison.fork().segment(comparison.segmentBytes());
    String last = comparison.local().end().segment(comparison.segmentBytes());
    List<String> names =
        instance.directory().list("pg_wal").stream()
            .filter(
                name ->
                    name.endsWith(".history")
                        || (name.matches("[0-9A-F]{24}(\\.partial)?")
                            && name.substring(8, 24).compareTo(first) >= 0
                            && name.substring(8, 24).compareTo(last) <= 0))
            .toList();
    Path copy = files().path().resolve(WAL);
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

  String cluster() {
    return files().read(CLUSTER).orElseThrow(this::lost);
  }

  String note() {
    return files().read(NOTE).orElseThrow(this::lost).strip();
  }

  /** The link that was configured when the job began, less its password. */
  Conninfo originalLink() {
    return Conninfo.parse(files().read(LINK).orElseThrow(this::lost));
  }

  /** That link, with a password file that the job does not disturb. */
  Conninfo link() {
    Conninfo saved = originalLink();
    if (files().has(Link.PASSFILE)) {
      return saved.with("passfile", files().path().resolve(Link.PASSFILE).toString());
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
                    files().path().resolve(OWN_FILES).resolve(data.relativize(file)).toString()));
  }

  /** Puts the server's own files in place of the owner's, which came with the data. */
  void restoreOwnFiles(Deadline deadline) {
    DataDirectory data = instance.directory();
    List<String> saved = files().list(OWN_FILES);
    for (String name : ownFiles(data)) {
      remove(data.path().resolve(name), deadline);
    }
    copy(files().path().resolve(OWN_FILES), saved, data.path(), deadline);
    flush(data.path(), deadline);
  }

  /**
   * Moves all but {@code PG_VERSION}, entry by entry, since a data directory may be a mount point.
   */
  void moveContents(DataDirectory from, DataDirectory to, Deadline deadline) {
    makeDirectory(to.path(), deadline);
    for (String name : from.list(".")) {
      if (!Set.of(DataDirectory.VERSION, "lost+found").contains(name)
          && !name.startsWith(DataDirectory.TEMPORARY)
          && !renamed(from.path().resolve(name), to.path().resolve(name))) {
        copy(from.path(), List.of(name), to.path(), deadline);
        flush(to.path(), deadline);
        remove(from.path().resolve(name), deadline);
      }
    }
    flush(to.path(), deadline);
  }

  void remove(Path path, Deadline deadline) {
    instance
        .programs()
        .tool("rm", List.of("-rf", "--one-file-system", "--", path.toString()), deadline);
  }

  /** False between file systems. */
  private static boolean renamed(Path from, Path to) {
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
      instance
          .programs()
          .tool(
              "cp",
              List.of(
                  "-RPf",
                  "--preserve=mode,timestamps",
                  "--",
                  from.resolve(name).toString(),
                  to.toString()),
              deadline);
    }
  }

  private void makeDirectory(Path path, Deadline deadline) {
    instance.programs().tool("mkdir", List.of("-p", "-m", "700", "--", path.toString()), deadline);
  }

  private void flush(Path path, Deadline deadline) {
    instance
        .programs()
        .tool(
            "find",
            List.of(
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
                "+"),
            deadline);
  }

  private static List<String> ownFiles(DataDirectory directory) {
    return directory.list(".").stream().filter(name -> !MANAGED.matcher(name).matches()).toList();
  }

  private DeviceException lost() {
    return new DeviceException(
        "the unfinished job's files are not in "
            + files().path()
            + ": put with.keep_dir back as it was");
  }
}
