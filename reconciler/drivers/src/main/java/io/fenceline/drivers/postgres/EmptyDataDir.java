package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.HostFiles;
import io.fenceline.drivers.support.Subprocess;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A data directory that is missing or holds no cluster. It decides whether a standby may be built
 * there, works out the owner and version that {@code PG_VERSION} cannot give, and seals it.
 *
 * <p>The directory may only look empty because its disk, with a former primary on it, is not
 * mounted. So anything that suggests a missing mount is a refusal.
 *
 * @param etc where the host's mounts and Debian's clusters are configured
 */
record EmptyDataDir(PostgresSettings settings, Path etc) {
  /** What an operator may put there beforehand, and what an interrupted seal leaves. */
  private static final Pattern ALLOWED_FILES =
      Pattern.compile("fenceline\\..*|.*\\.(conf|crt|key|pem)");

  /** Root makes no directory here for another user, whatever a commit says. */
  private static final List<String> SYSTEM_DIRECTORIES =
      List.of(
          "/bin",
          "/boot",
          "/dev",
          "/etc",
          "/lib",
          "/lib64",
          "/proc",
          "/root",
          "/run",
          "/sbin",
          "/sys",
          "/usr",
          "/var/spool");

  private static final Pattern VERSION = Pattern.compile("\\(PostgreSQL\\) (\\d+)");

  EmptyDataDir(PostgresSettings settings) {
    this(settings, MountTable.ETC);
  }

  private Path path() {
    return settings.dataDir();
  }

  boolean lacksCluster() {
    return new DataDirectory(path()).read(DataDirectory.PG_VERSION).isEmpty();
  }

  /** For a directory with no cluster, while nothing listens on the port. */
  Reading read() {
    String detail =
        "PostgreSQL is not running: nothing listens on port "
            + settings.port()
            + ", and "
            + path()
            + " has no PG_VERSION; ";
    try {
      requireUsable();
      return Reading.empty(
          detail + "mount its disk, or correct with.data_dir, or build a standby there");
    } catch (DeviceException e) {
      return Reading.noAnswer(detail + DeviceText.messageOf(e));
    }
  }

  void requireUsable() {
    MountTable mounts = MountTable.read(etc);
    mounts.requireMounted(path());
    Path existing = MountTable.resolved(MountTable.nearestExisting(path()));
    if (!Files.isDirectory(existing)) {
      throw new DeviceException(existing + " is not a directory: correct with.data_dir");
    }
    if (isRoots(existing)) {
      boolean bare =
          new DataDirectory(existing).list(".").isEmpty() && !mounts.isMountPoint(existing);
      if (bare || SYSTEM_DIRECTORIES.stream().anyMatch(existing::startsWith)) {
        throw new DeviceException(
            existing
                + (bare
                    ? " is empty and belongs to root, like a mount point without its disk"
                    : " is a system directory")
                + ": mount its disk, or correct with.data_dir, or run: install -d -o postgres -g postgres -m 700 "
                + path());
      }
    }
    if (Files.exists(path())) {
      requireNoData(mounts);
    }
    if (debianConfig().isEmpty()) {
      debianConfigs()
          .filter(file -> setting(file, "port").equals(String.valueOf(settings.port())))
          .filter(
              file ->
                  Files.exists(Path.of(setting(file, "data_directory"), DataDirectory.PG_VERSION)))
          .findAny()
          .ifPresent(
              file -> {
                throw new DeviceException(
                    "the cluster of "
                        + file
                        + " has this port, and its data is in "
                        + setting(file, "data_directory")
                        + ": correct with.data_dir or with.port");
              });
    }
  }

  /** Links to an empty WAL disk and to empty tablespaces say where those parts should go. */
  private void requireNoData(MountTable mounts) {
    DataDirectory directory = new DataDirectory(path());
    List<String> entries = new ArrayList<>(directory.list("."));
    if (entries.remove(ExternalDir.TABLESPACES)) {
      directory
          .list(ExternalDir.TABLESPACES)
          .forEach(oid -> entries.add(ExternalDir.TABLESPACES + "/" + oid));
    }
    for (ExternalDir dir : ExternalDir.of(directory, mounts)) {
      if (dir.contents("\\d+").isEmpty()) {
        entries.remove(dir.entry());
      }
    }
    entries.removeIf(
        name -> name.equals(ExternalDir.LOST_AND_FOUND) || ALLOWED_FILES.matcher(name).matches());
    if (!entries.isEmpty()) {
      throw new DeviceException(
          "it is not empty, since it holds "
              + DeviceText.quote(entries.get(0))
              + ": mount its disk, or correct with.data_dir, or empty it to build a standby there");
    }
  }

  /** Leaves a directory that belongs to PostgreSQL's user, and on which no server can start. */
  String seal(PostgresPrograms programs, Deadline deadline) {
    if (!lacksCluster()) {
      return "it is not empty, so nothing was changed";
    }
    requireUsable();
    if (PortListeners.any(settings, deadline)) {
      throw new DeviceException(
          "something listens on port "
              + settings.port()
              + ": stop it, or correct with.data_dir or with.port");
    }
    String version = likelyVersion(deadline);
    Path real = MountTable.resolved(path());
    try {
      create(real, owner());
    } catch (IOException e) {
      throw new DeviceException(
          "cannot create "
              + real
              + " ("
              + e
              + "). Run: install -d -o postgres -g postgres -m 700 "
              + real);
    }
    DataDirectory directory = new DataDirectory(path());
    programs.runFileTool(deadline, "chmod", "u=rwx,g-ws,o=", "--", real.toString());
    FileTools.handOverLostAndFound(real, directory);
    directory.write(DataDirectory.PG_VERSION, RewriteMarker.forBuild(version).text());
    return "sealed " + path() + ", so that it can only become a standby";
  }

  private static void create(Path directory, UserPrincipal owner) throws IOException {
    boolean missing = !Files.exists(directory);
    if (missing) {
      Path parent = HostFiles.directoryOf(directory);
      if (!Files.exists(parent)) {
        create(parent, owner);
      }
      Files.createDirectory(
          directory,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      HostFiles.sync(parent);
    }
    if (isRoots(directory)) {
      giveTo(directory, owner);
    }
  }

  private static void giveTo(Path directory, UserPrincipal owner) throws IOException {
    PosixFileAttributeView view =
        Files.getFileAttributeView(
            directory, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS);
    view.setPermissions(PosixFilePermissions.fromString("rwx------"));
    view.setOwner(owner);
    try {
      view.setGroup(users().lookupPrincipalByGroupName(owner.getName()));
    } catch (IOException noGroupOfThatName) {
      // The group has no access in any case.
    }
  }

  /**
   * For a dry run, which may not touch the directory. The programs take their user and version from
   * a data directory, so this gives them a temporary one.
   */
  <T> T withStandIn(
      PostgresInstance instance, Deadline deadline, Function<PostgresInstance, T> work) {
    try {
      UserPrincipal owner = owner();
      String version = lacksCluster() ? likelyVersion(deadline) : instance.directory().version();
      DataDirectory standIn = new DataDirectory(FileTools.newTemporaryDirectory("fenceline-build"));
      Map<String, Object> values = new HashMap<>(settings.values().values());
      values.put("data_dir", standIn.path().toString());
      PostgresInstance other =
          PostgresInstance.of(new Settings(values), instance.host(), List.of());
      try {
        giveTo(standIn.path(), owner);
        standIn.write(DataDirectory.PG_VERSION, RewriteMarker.forBuild(version).text());
        return work.apply(other);
      } finally {
        other.server().pool().disconnect(session -> true);
        standIn.delete(DataDirectory.PG_VERSION);
        Files.delete(standIn.path());
      }
    } catch (IOException e) {
      throw new DeviceException("cannot work out who should own " + path() + ": " + e);
    }
  }

  /** The first of these that is not root: its own, its Debian cluster's, its parent's, postgres. */
  private UserPrincipal owner() throws IOException {
    if (!HostFiles.nodeIsRoot()) {
      return users().lookupPrincipalByName(System.getProperty("user.name"));
    }
    Optional<Path> owned =
        Stream.of(
                Optional.of(path()),
                debianConfig(),
                Optional.of(MountTable.nearestExisting(HostFiles.directoryOf(path()))))
            .flatMap(Optional::stream)
            .filter(file -> Files.exists(file) && !isRoots(file))
            .findFirst();
    return owned.isPresent()
        ? Files.getOwner(owned.get())
        : users().lookupPrincipalByName("postgres");
  }

  /** Any version's psql can ask the owner, and the build then changes to the owner's version. */
  private String likelyVersion(Deadline deadline) {
    Stream<Path> installed =
        Stream.of(
                Objects.requireNonNullElse(
                    Path.of("/usr/lib/postgresql").toFile().listFiles(), new File[0]))
            .map(version -> version.toPath().resolve("bin/pg_ctl"))
            .sorted(Comparator.reverseOrder());
    return debianVersion()
        .or(
            () ->
                Stream.concat(Subprocess.onPath("pg_ctl"), installed)
                    .filter(Files::isExecutable)
                    .map(
                        file ->
                            new Subprocess("pg_ctl", List.of(file.toString(), "--version"))
                                .run(deadline)
                                .out())
                    .flatMap(said -> VERSION.matcher(said).results().map(found -> found.group(1)))
                    .filter(version -> Integer.parseInt(version) >= 14)
                    .findFirst())
        .orElseThrow(
            () ->
                new ConfigurationException(
                    "no pg_ctl of PostgreSQL 14 or later is on the node's PATH or in /usr/lib/postgresql: install the owner's version"));
  }

  Optional<String> debianVersion() {
    return debianConfig().map(file -> file.getName(file.getNameCount() - 3).toString());
  }

  /** The configuration that this host already has for the server, if any. */
  Optional<Path> ownConfig() {
    return settings
        .path("config_file")
        .or(() -> Optional.of(path().resolve(PostgresqlConf.NAME)))
        .filter(Files::exists)
        .or(this::debianConfig);
  }

  private Optional<Path> debianConfig() {
    Path real = MountTable.resolved(path());
    return debianConfigs()
        .filter(
            file -> {
              Path named = Path.of(setting(file, "data_directory"));
              return named.equals(path())
                  || named.equals(real)
                  || new DataDirectory(real).isAt(named);
            })
        .findFirst();
  }

  private Stream<Path> debianConfigs() {
    try (Stream<Path> files =
        Files.find(
            etc.resolve("postgresql"),
            3,
            (file, attributes) -> file.endsWith(PostgresqlConf.NAME))) {
      return files
          .filter(Files::isReadable)
          .filter(Files::isRegularFile)
          .sorted()
          .toList()
          .stream();
    } catch (IOException | UncheckedIOException notDebian) {
      return Stream.empty();
    }
  }

  private static String setting(Path config, String name) {
    try {
      return PostgresqlConf.value(Files.readString(config, StandardCharsets.ISO_8859_1), name);
    } catch (IOException e) {
      throw new DeviceException("cannot read " + config + ": " + e);
    }
  }

  private static boolean isRoots(Path file) {
    return new DataDirectory(file).ownerId() == 0;
  }

  private static UserPrincipalLookupService users() {
    return Path.of("/").getFileSystem().getUserPrincipalLookupService();
  }
}
