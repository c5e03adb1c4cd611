package io.fenceline.app.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What some files hold now. While they cannot be used, what they last held stays in force. */
public final class Reloading<T> implements Supplier<T> {
  private static final Logger LOG = LoggerFactory.getLogger(Reloading.class);

  private final String what;
  private final List<Path> files;
  private final Supplier<T> read;
  private volatile Loaded<T> loaded;

  private record Loaded<T>(List<Map<String, Object>> version, T value) {}

  /**
   * Reads the files for the first time.
   *
   * @param what a plural, for the log
   * @param read may throw {@link Failure}, which only this first time passes on
   */
  public Reloading(String what, List<Path> files, Supplier<T> read) {
    this.what = what;
    this.files = List.copyOf(files);
    this.read = read;
    this.loaded = new Loaded<>(version(), read.get());
  }

  @Override
  public T get() {
    Loaded<T> seen = loaded;
    return seen.version().equals(version()) ? seen.value() : reload();
  }

  private synchronized T reload() {
    List<Map<String, Object>> version = version();
    T value = loaded.value();
    if (!version.equals(loaded.version())) {
      try {
        value = read.get();
      } catch (Failure e) {
        LOG.error("{}; the {} last read stay in force", e.getMessage(), what);
      }
      loaded = new Loaded<>(version, value);
    }
    return value;
  }

  private List<Map<String, Object>> version() {
    return files.stream().map(Reloading::version).toList();
  }

  private static Map<String, Object> version(Path file) {
    try {
      return Files.readAttributes(file, "unix:ino,ctime,lastModifiedTime,size");
    } catch (IOException e) {
      return Map.of();
    }
  }
}
