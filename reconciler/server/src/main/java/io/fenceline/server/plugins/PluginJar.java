package io.fenceline.server.plugins;

import io.fenceline.driver.Driver;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;

/**
 * Checks one jar and loads its drivers. Its errors leave out the jar's name, which {@link Plugins}
 * adds.
 */
final class PluginJar {
  private static final String SERVICES = "META-INF/services/" + Driver.class.getName();
  private static final String API_VERSION_ATTRIBUTE = "Fenceline-Driver-Api";
  private static final String API_DIRECTORY = Driver.class.getPackageName().replace('.', '/') + "/";

  // A class file begins with a magic number, a minor version and a major version (JVMS 4.1).
  private static final int CLASS_HEADER_BYTES = 8;
  private static final int CLASS_MAGIC = 0xCAFEBABE;
  private static final int MAJOR_VERSION_OF_JAVA_0 = 44;

  private PluginJar() {}

  static List<Driver> load(Path jar, Duration timeout) throws IOException {
    inspect(jar);
    PluginClassLoader loader = new PluginClassLoader(jar);
    try {
      return finish(loader.start(() -> drivers(loader, timeout)), timeout);
    } catch (UserException e) {
      loader.close();
      throw e;
    }
  }

  /**
   * Checks the whole jar now. Classes load on first use, so a damaged one might otherwise fail only
   * at the first fence.
   */
  private static void inspect(Path jar) throws IOException {
    if (!Files.isRegularFile(jar)) {
      throw new UserException("it is not a file");
    }
    Files.newInputStream(jar).close();
    try (JarFile file = new JarFile(jar.toFile(), true, JarFile.OPEN_READ, Runtime.version())) {
      Manifest manifest = file.getManifest();
      if (manifest != null) {
        checkManifest(manifest.getMainAttributes());
      }
      for (JarEntry entry : file.versionedStream().toList()) {
        inspect(file, entry);
      }
    } catch (IOException | SecurityException e) {
      throw new UserException(
          "it is damaged, or is no jar (" + e.getMessage() + "); copy it again");
    }
  }

  /** A jar that gives no API version was built against version 1, which had no such attribute. */
  private static void checkManifest(Attributes manifest) {
    if (manifest.containsKey(Attributes.Name.CLASS_PATH)) {
      throw new UserException("its manifest has a Class-Path; pack those libraries into the jar");
    }
    String version =
        Objects.requireNonNullElse(manifest.getValue(API_VERSION_ATTRIBUTE), "1").strip();
    if (!version.matches("[1-9]\\d{0,8}")) {
      throw new UserException(
          "%s in its manifest must be a whole number, such as %d"
              .formatted(API_VERSION_ATTRIBUTE, Driver.API_VERSION));
    }
    if (Integer.parseInt(version) > Driver.API_VERSION) {
      throw new UserException(
          "it needs version %s of the driver API, and this Fenceline has version %d; upgrade Fenceline, or build against its version"
              .formatted(version, Driver.API_VERSION));
    }
  }

  private static void checkJavaVersion(String name, ByteBuffer header) throws IOException {
    if (header.remaining() < CLASS_HEADER_BYTES || header.getInt() != CLASS_MAGIC) {
      throw new IOException(name + " is no class");
    }
    int java = (header.getInt() & 0xFFFF) - MAJOR_VERSION_OF_JAVA_0;
    if (java > Runtime.version().feature()) {
      throw new UserException(
          "%s needs Java %d, and this is Java %d; build it with --release 17"
              .formatted(name, java, Runtime.version().feature()));
    }
  }

  private static void inspect(JarFile file, JarEntry entry) throws IOException {
    String name = entry.getName();
    try (CheckedInputStream in = new CheckedInputStream(file.getInputStream(entry), new CRC32())) {
      // Shading leaves libraries' classes for later Javas under META-INF, where they never load.
      boolean isOwnClass =
          name.endsWith(".class")
              && !name.startsWith(API_DIRECTORY)
              && !name.startsWith("META-INF/");
      ByteBuffer header = ByteBuffer.wrap(in.readNBytes(CLASS_HEADER_BYTES));
      in.transferTo(OutputStream.nullOutputStream());
      if (in.getChecksum().getValue() != entry.getCrc()) {
        throw new IOException(name + " has the wrong checksum");
      }
      if (isOwnClass) {
        checkJavaVersion(name, header);
      }
    }
  }

  private static List<Driver> drivers(PluginClassLoader loader, Duration timeout) {
    return ServiceLoader.load(Driver.class, loader).stream()
        .<Driver>map(provider -> new PluginDriver(provider.get(), loader, timeout))
        .toList();
  }

  private static List<Driver> finish(Future<List<Driver>> loading, Duration timeout) {
    try {
      List<Driver> drivers = loading.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
      if (drivers.isEmpty()) {
        throw new UserException(
            "it names no driver in " + SERVICES + "; a library belongs inside its driver's jar");
      }
      return drivers;
    } catch (ExecutionException e) {
      throw new UserException("its driver cannot be made: " + causes(e));
    } catch (TimeoutException e) {
      loading.cancel(true);
      throw new UserException(
          "its driver was not made in %d s; a constructor, name() and schema() must not wait"
              .formatted(timeout.toSeconds()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new UserException("loading it was interrupted");
    }
  }

  /** The plugin has not been given any secret yet, so its exceptions' messages are safe to show. */
  private static String causes(ExecutionException failure) {
    return Stream.iterate(failure.getCause(), Objects::nonNull, Throwable::getCause)
        .limit(3)
        .map(String::valueOf)
        .map(text -> text.substring(0, Math.min(text.length(), 300)))
        .collect(Collectors.joining(", caused by "));
  }
}
