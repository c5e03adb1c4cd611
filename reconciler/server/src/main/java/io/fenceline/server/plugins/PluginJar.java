package io.fenceline.server.plugins;

import io.fenceline.driver.Driver;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.io.OutputStream;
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

/** Turns one jar into its drivers. A refusal leaves naming the jar to the caller. */
final class PluginJar {
  private static final String SERVICES = "META-INF/services/" + Driver.class.getName();
  private static final int MAX_CLASS_BYTES = 16 << 20;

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

  /** Classes load on first use, which may be the first fence. What would fail then fails here. */
  private static void inspect(Path jar) throws IOException {
    if (!Files.isRegularFile(jar)) {
      throw new UserException("it is not a file");
    }
    Files.newInputStream(jar).close();
    try (JarFile file = new JarFile(jar.toFile(), true, JarFile.OPEN_READ, Runtime.version())) {
      Manifest manifest = file.getManifest();
      if (manifest != null
          && manifest.getMainAttributes().containsKey(Attributes.Name.CLASS_PATH)) {
        throw new UserException("its manifest has a Class-Path; pack those libraries into the jar");
      }
      for (JarEntry entry : file.versionedStream().toList()) {
        inspect(file, entry);
      }
    } catch (IOException | SecurityException e) {
      throw new UserException(
          "it is damaged, or is no jar (" + e.getMessage() + "); copy it again");
    }
  }

  private static void inspect(JarFile file, JarEntry entry) throws IOException {
    String name = entry.getName();
    try (CheckedInputStream in = new CheckedInputStream(file.getInputStream(entry), new CRC32())) {
      // Shading leaves libraries' classes for later Javas under META-INF, where they never load.
      boolean isOwnClass =
          name.endsWith(".class")
              && !name.startsWith(ClassNeeds.API)
              && !name.startsWith("META-INF/");
      byte[] bytes = in.readNBytes(isOwnClass ? MAX_CLASS_BYTES : 0);
      in.transferTo(OutputStream.nullOutputStream());
      if (in.getChecksum().getValue() != entry.getCrc()) {
        throw new IOException(name + " has the wrong checksum");
      }
      if (isOwnClass) {
        ClassNeeds.check(name, bytes);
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

  /** No secret has been lent yet, so the messages are safe to show. */
  private static String causes(ExecutionException failure) {
    return Stream.iterate(failure.getCause(), Objects::nonNull, Throwable::getCause)
        .limit(3)
        .map(String::valueOf)
        .map(text -> text.substring(0, Math.min(text.length(), 300)))
        .collect(Collectors.joining(", caused by "));
  }
}
