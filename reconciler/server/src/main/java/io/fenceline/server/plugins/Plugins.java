package io.fenceline.server.plugins;

import com.sun.security.auth.module.UnixSystem;
import io.fenceline.driver.Driver;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A directory of jars with drivers in them. */
public final class Plugins {
  private static final int GROUP_WRITES = 0020;
  private static final int ALL_WRITE = 0002;
  private static final int STICKY = 01000;

  /** For a jar's drivers to be made, and for one to describe a target. Neither does any I/O. */
  private static final Duration PLUGIN_CALL_TIMEOUT = Duration.ofSeconds(10);

  private Plugins() {}

  /**
   * The built-in drivers, and those of every {@code *.jar} in the directory.
   *
   * @throws UserException at the first jar that cannot be used: left out, it would be missed only
   *     when a plan needed it
   */
  public static DriverCatalog catalog(@Nullable Path directory) {
    return catalog(directory, PLUGIN_CALL_TIMEOUT);
  }

  static DriverCatalog catalog(@Nullable Path directory, Duration timeout) {
    DriverCatalog catalog = DriverCatalog.installed();
    for (Path jar : directory == null ? List.<Path>of() : jarsIn(directory.toAbsolutePath())) {
      try {
        for (Driver driver : PluginJar.load(requireTrusted(jar), timeout)) {
          catalog = catalog.with(driver, jar.toString());
        }
      } catch (IOException e) {
        throw UserException.of("cannot use the plugin " + jar, e);
      } catch (UserException | IllegalArgumentException e) {
        throw new UserException("cannot use the plugin " + jar + ": " + e.getMessage());
      }
    }
    return catalog;
  }

  private static List<Path> jarsIn(Path directory) {
    String doing = "cannot use the plugin directory " + directory;
    if (!Files.isDirectory(directory)) {
      throw new UserException(doing + ": it is not a directory");
    }
    try (Stream<Path> files = Files.list(directory)) {
      requireTrusted(directory);
      return files.filter(Plugins::isJar).sorted().toList();
    } catch (IOException e) {
      throw UserException.of(doing, e);
    } catch (UserException e) {
      throw new UserException(doing + ": " + e.getMessage());
    }
  }

  /** A hidden file is a copy in progress, or an archiver's note on the real one. */
  private static boolean isJar(Path file) {
    String name = String.valueOf(file.getFileName());
    return name.toLowerCase(Locale.ROOT).endsWith(".jar") && !name.startsWith(".");
  }

  /**
   * Resolves a path, and throws if anyone but root or the node's user could change it. Whoever can
   * write a plugin runs code as the node.
   */
  private static Path requireTrusted(Path path) throws IOException {
    Path real = path.toRealPath();
    for (Path part = real; part != null; part = part.getParent()) {
      int mode = unixAttribute(part, "mode");
      // In a sticky directory such as /tmp, others can add entries but not replace ours.
      boolean keepsEntries = !part.equals(real) && (mode & STICKY) != 0;
      if ((mode & (GROUP_WRITES | ALL_WRITE)) != 0 && !keepsEntries) {
        throw new UserException(
            "others may write %s, and so run code as this user; chmod go-w it".formatted(part));
      }
      int owner = unixAttribute(part, "uid");
      if (owner != 0 && Integer.toUnsignedLong(owner) != new UnixSystem().getUid()) {
        throw new UserException(
            "%s belongs to %s, who could run code as this user; chown it to root"
                .formatted(part, Files.getOwner(part).getName()));
      }
    }
    return real;
  }

  private static int unixAttribute(Path path, String attribute) throws IOException {
    return (Integer) Files.getAttribute(path, "unix:" + attribute);
  }
}
