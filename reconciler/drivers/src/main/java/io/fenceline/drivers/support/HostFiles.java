package io.fenceline.drivers.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.security.auth.module.UnixSystem;
import io.fenceline.driver.DeviceException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Small files on the node's host. Each change survives a power cut. */
public final class HostFiles {
  /** For a file that only its owner may open. */
  public static final FileAttribute<Set<PosixFilePermission>> OWNER_ONLY =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));

  private HostFiles() {}

  public static boolean nodeIsRoot() {
    return new UnixSystem().getUid() == 0;
  }

  /** Gives a file that root has just made to the owner of a directory. */
  public static void chownToOwnerOf(Path file, Path directory) throws IOException {
    if (nodeIsRoot()) {
      for (String id : List.of("unix:uid", "unix:gid")) {
        Files.setAttribute(file, id, Files.getAttribute(directory, id), LinkOption.NOFOLLOW_LINKS);
      }
    }
  }

  /** Empty if there is no such file. */
  public static Optional<String> read(Path file) {
    try {
      return Optional.of(Files.readString(file, UTF_8));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (IOException e) {
      throw failure("read", file, e);
    }
  }

  /**
   * Replaces a file in one step, unless it has this text already, and returns whether it did.
   * Anyone may read it.
   */
  public static boolean write(Path file, String text) {
    return write(file, text, "rw-r--r--");
  }

  /** As {@link #write}, for a file that only the node's user may read. */
  public static void writePrivate(Path file, String text) {
    write(file, text, "rw-------");
  }

  private static boolean write(Path file, String text, String mode) {
    if (read(file).equals(Optional.of(text))) {
      return false;
    }
    createDirectory(directoryOf(file));
    try {
      swapIn(file, text, PosixFilePermissions.fromString(mode), null);
    } catch (IOException e) {
      throw failure("write", file, e);
    }
    return true;
  }

  /**
   * Replaces the text of another program's file in one step. The file keeps its owner, group and
   * mode, and a symbolic link to it stays a link.
   */
  public static void replace(Path file, String text) {
    try {
      Path real = file.toRealPath();
      PosixFileAttributes before = Files.readAttributes(real, PosixFileAttributes.class);
      swapIn(real, text, before.permissions(), before);
    } catch (IOException e) {
      throw failure("write", file, e);
    }
  }

  private static void swapIn(
      Path file, String text, Set<PosixFilePermission> mode, @Nullable PosixFileAttributes owners)
      throws IOException {
    Path draft = Files.createTempFile(directoryOf(file), ".fenceline", ".tmp");
    try {
      // Another user may own the directory, and could put a link in the draft's place.
      Files.writeString(draft, text, UTF_8, LinkOption.NOFOLLOW_LINKS);
      PosixFileAttributeView view =
          Files.getFileAttributeView(
              draft, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS);
      if (owners != null) {
        view.setOwner(owners.owner());
        view.setGroup(owners.group());
      }
      view.setPermissions(mode);
      sync(draft);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
    sync(directoryOf(file));
  }

  /** Returns whether the file was there. */
  public static boolean delete(Path file) {
    try {
      if (!Files.deleteIfExists(file)) {
        return false;
      }
    } catch (IOException e) {
      throw failure("delete", file, e);
    }
    sync(directoryOf(file));
    return true;
  }

  /** Creates a directory and its parents, open to all readers whatever the node's umask is. */
  public static void createDirectory(Path directory) {
    if (Files.isDirectory(directory)) {
      return;
    }
    createDirectory(directoryOf(directory));
    try {
      Files.createDirectories(directory);
      Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
    } catch (IOException e) {
      throw failure("create", directory, e);
    }
    sync(directoryOf(directory));
  }

  /** Flushes a file, or a directory's entries, to disk. */
  public static void sync(Path path) {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    } catch (IOException e) {
      throw failure("flush", path, e);
    }
  }

  public static Path directoryOf(Path file) {
    return requireNonNull(file.toAbsolutePath().getParent());
  }

  static DeviceException failure(String action, Path path, IOException cause) {
    // The message of an AccessDeniedException is only the path.
    return new DeviceException("cannot " + action + " " + path + ": " + cause);
  }
}
