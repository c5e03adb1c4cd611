package io.fenceline.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A value read from files, such as the tokens or the TLS certificate, that is read again when they
 * change. If the new contents cannot be used, the last good value stays in force. Each use then
 * tries again, because a read can also fail for reasons outside the files, such as a lack of
 * descriptors.
 */
public final class ReloadingFiles<T> implements Supplier<T> {
  private static final Logger LOG = LoggerFactory.getLogger(ReloadingFiles.class);

  private final String description;
  private final List<Path> files;
  private final Supplier<T> read;
  private volatile Loaded<T> loaded;

  /** The failure that was last logged, so that retries do not repeat it. */
  private @Nullable String lastLoggedError;

  private record Loaded<T>(List<Map<String, Object>> version, T value) {}

  /**
   * Reads the files for the first time.
   *
   * @param description a plural, for the log
   * @param read may throw {@link UserException}, which only this first time passes on
   */
  public ReloadingFiles(String description, List<Path> files, Supplier<T> read) {
    this(description, files, read, new Loaded<>(version(files), read.get()));
  }

  /** For files that need not be usable yet. The value is {@code initial} until they are. */
  public ReloadingFiles(String description, List<Path> files, Supplier<T> read, T initial) {
    this(description, files, read, new Loaded<>(List.of(), initial));
  }

  private ReloadingFiles(String description, List<Path> files, Supplier<T> read, Loaded<T> loaded) {
    this.description = description;
    this.files = List.copyOf(files);
    this.read = read;
    this.loaded = loaded;
  }

  @Override
  public T get() {
    Loaded<T> seen = loaded;
    return seen.version().equals(version(files)) ? seen.value() : reload();
  }

  private synchronized T reload() {
    List<Map<String, Object>> version = version(files);
    if (!version.equals(loaded.version())) {
      try {
        loaded = new Loaded<>(version, read.get());
        lastLoggedError = null;
      } catch (UserException e) {
        if (!Objects.equals(lastLoggedError, e.getMessage())) {
          LOG.error("{}; the {} last read stay in force", e.getMessage(), description);
        }
        lastLoggedError = e.getMessage();
      }
    }
    return loaded.value();
  }

  private static List<Map<String, Object>> version(List<Path> files) {
    return files.stream().map(ReloadingFiles::version).toList();
  }

  private static Map<String, Object> version(Path file) {
    try {
      return Files.readAttributes(file, "unix:ino,ctime,lastModifiedTime,size");
    } catch (IOException e) {
      return Map.of();
    }
  }
}
