package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.HostFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads and edits a server's {@code postgresql.conf}. The data directory's owner controls its path
 * and could point it at any file with a link, so a node that runs as root checks who owns the file
 * that it has opened.
 *
 * @param fromPlan whether the plan names the file
 */
record PostgresqlConf(Path path, boolean fromPlan, DataDirectory directory) {
  static final String NAME = "postgresql.conf";
  private static final Path DEBIAN = Path.of("/etc/postgresql");
  private static final int MAX_BYTES = 16 * 1024 * 1024;

  /** The file that the plan names, or that the server last started with, or that it would use. */
  static PostgresqlConf of(PostgresSettings settings, DataDirectory directory) {
    Optional<Path> planned = settings.path("config_file");
    Path path =
        planned
            .or(() -> StartOptions.lastConfig(directory))
            .or(() -> Optional.of(directory.path().resolve(NAME)).filter(Files::exists))
            .or(() -> ofDebianCluster(directory))
            .orElseThrow(
                () ->
                    new ConfigurationException(
                        directory.path() + " has no postgresql.conf: set with.config_file"));
    return new PostgresqlConf(path, planned.isPresent(), directory);
  }

  /**
   * Searches Debian's clusters for this directory. A fresh base backup has no postmaster.opts to
   * say where its configuration is.
   */
  private static Optional<Path> ofDebianCluster(DataDirectory directory) {
    try (Stream<Path> files =
        Files.find(
            DEBIAN.resolve(directory.version()), 2, (file, attributes) -> file.endsWith(NAME))) {
      return files
          .filter(file -> new PostgresqlConf(file, false, directory).namesItsDirectory())
          .findFirst();
    } catch (IOException | UncheckedIOException notDebian) {
      return Optional.empty();
    }
  }

  boolean namesItsDirectory() {
    try {
      return directory.isAt(Path.of(value(read(), "data_directory")));
    } catch (DeviceException anotherUsersCluster) {
      return false;
    }
  }

  /** The last value that configuration text gives a setting, still escaped; empty if none. */
  static String value(String text, String name) {
    return Pattern.compile(
            "(?im)^[ \\t]*"
                + name
                + "(?:[ \\t]*=|[ \\t])[ \\t]*(?:'((?:[^'\\n]|'')*+)'|([^\\s#]+))")
        .matcher(text)
        .results()
        .map(match -> Objects.requireNonNullElse(match.group(1), match.group(2)))
        .reduce("", (earlier, later) -> later);
  }

  /** The systemd unit of a Debian cluster. */
  Optional<String> debianUnit() {
    return path.startsWith(DEBIAN) && path.getNameCount() == 5 && path.endsWith(NAME)
        ? Optional.of("postgresql@" + path.getName(2) + "-" + path.getName(3) + ".service")
        : Optional.empty();
  }

  /** Reads the file as one character for each byte, so that any encoding survives an edit. */
  String read() {
    try {
      Path real = path.toRealPath();
      try (SecureDirectoryStream<Path> parent = openParent(real)) {
        checkedAttributes(parent, real);
        try (InputStream in =
            Channels.newInputStream(
                parent.newByteChannel(
                    real.getFileName(),
                    Set.of(StandardOpenOption.READ, LinkOption.NOFOLLOW_LINKS)))) {
          return new String(in.readNBytes(MAX_BYTES), ISO_8859_1);
        }
      }
    } catch (IOException e) {
      throw new DeviceException("cannot read " + path + ": " + e);
    }
  }

  /** Replaces the file atomically and durably, with the same owner, group and mode. */
  void write(String text) {
    try {
      Path real = path.toRealPath();
      Path temporary = Path.of(DataDirectory.TEMPORARY_PREFIX + ".config");
      try (SecureDirectoryStream<Path> parent = openParent(real)) {
        PosixFileAttributes original = checkedAttributes(parent, real);
        if (Files.exists(real.resolveSibling(temporary), LinkOption.NOFOLLOW_LINKS)) {
          parent.deleteFile(temporary);
        }
        try (FileChannel file =
            (FileChannel)
                parent.newByteChannel(
                    temporary,
                    Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
                    HostFiles.OWNER_ONLY)) {
          Channels.newOutputStream(file).write(text.getBytes(ISO_8859_1));
          PosixFileAttributeView copy = attributes(parent, temporary);
          copy.setOwner(original.owner());
          copy.setGroup(original.group());
          copy.setPermissions(original.permissions());
          file.force(true);
        }
        parent.move(temporary, parent, real.getFileName());
      }
      HostFiles.sync(HostFiles.directoryOf(real));
    } catch (IOException e) {
      throw new DeviceException("cannot write " + path + ": " + e);
    }
  }

  private PosixFileAttributes checkedAttributes(SecureDirectoryStream<Path> parent, Path real)
      throws IOException {
    PosixFileAttributes file = attributes(parent, real.getFileName()).readAttributes();
    if (!file.isRegularFile() || file.size() > MAX_BYTES) {
      throw new DeviceException(path + " is not a configuration file: set with.config_file");
    }
    if (HostFiles.nodeIsRoot()
        && !file.owner().equals(Files.getOwner(directory.path()))
        && !(file.owner().getName().equals("root")
            && (fromPlan || real.endsWith(NAME))
            && hasOnlyRootsLinks())) {
      throw new DeviceException(
          path
              + " leads to "
              + real
              + ", which does not belong to the data directory's owner: if that is the server's configuration, name it in with.config_file");
    }
    return file;
  }

  private boolean hasOnlyRootsLinks() throws IOException {
    for (Path step = path; step != null; step = step.getParent()) {
      if (Files.isSymbolicLink(step)
          && !Files.getAttribute(step, "unix:uid", LinkOption.NOFOLLOW_LINKS).equals(0)) {
        return false;
      }
    }
    return true;
  }

  private static PosixFileAttributeView attributes(SecureDirectoryStream<Path> parent, Path name) {
    return parent.getFileAttributeView(
        name, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS);
  }

  /** Root opens one directory at a time, so that none can be swapped for a link meanwhile. */
  @SuppressWarnings("StreamResourceLeak") // The caller closes it.
  private static SecureDirectoryStream<Path> openParent(Path real) throws IOException {
    Path parent = Objects.requireNonNullElse(real.getParent(), real);
    if (!HostFiles.nodeIsRoot() || parent.getParent() == null) {
      return (SecureDirectoryStream<Path>) Files.newDirectoryStream(parent);
    }
    try (SecureDirectoryStream<Path> above = openParent(parent)) {
      return above.newDirectoryStream(parent.getFileName(), LinkOption.NOFOLLOW_LINKS);
    }
  }
}
