package io.fenceline.app.plugins;

import io.fenceline.app.source.DriverCatalog;
import io.fenceline.app.support.Failure;
import io.fenceline.driver.Driver;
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
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private Plugins() {}

  /**
   * The built-in drivers, and those of every {@code *.jar} in the directory.
   *
   * @throws Failure at the first jar that cannot be used: left out, it would be missed only when a
   *     plan needed it
   */
  public static DriverCatalog catalog(@Nullable Path directory) {
    return catalog(directory, PATIENCE);
  }

  static DriverCatalog catalog(@Nullable Path directory, Duration patience) {
    DriverCatalog catalog = DriverCatalog.installed();
    for (Path jar : directory == null ? List.<Path>of() : jarsIn(directory.toAbsolutePath())) {
      try {
        for (Driver driver : PluginJar.load(Writers.trusted(jar), patience)) {
          catalog = catalog.with(driver, jar.toString());
        }
      } catch (IOException e) {
        throw Failure.of("cannot use the plugin " + jar, e);
      } catch (Failure | IllegalArgumentException e) {
        throw new Failure("cannot use the plugin " + jar + ": " + e.getMessage());
      }
    }
    return catalog;
  }

  private static List<Path> jarsIn(Path directory) {
    String doing = "cannot use the plugin directory " + directory;
    if (!Files.isDirectory(directory)) {
      throw new Failure(doing + ": it is not a directory");
    }
    try (Stream<Path> files = Files.list(directory)) {
      Writers.trusted(directory);
      return files.filter(Plugins::isJar).sorted().toList();
    } catch (IOException e) {
      throw Failure.of(doing, e);
    } catch (Failure e) {
      throw new Failure(doing + ": " + e.getMessage());
    }
  }

  /** A hidden file is a copy in progress, or an archiver's note on the real one. */
  private static boolean isJar(Path file) {
    String name = String.valueOf(file.getFileName());
    return name.toLowerCase(Locale.ROOT).endsWith(".jar") && !name.startsWith(".");
  }
}
