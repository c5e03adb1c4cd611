package io.fenceline.server.plugins;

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
        for (Driver driver : PluginJar.load(PluginPermissions.requireTrusted(jar), timeout)) {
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
      PluginPermissions.requireTrusted(directory);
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
}
