package io.fenceline.lab.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** File operations whose failure ends the test. */
public final class TestFiles {
  private TestFiles() {}

  /** Something that may fail on I/O. */
  @FunctionalInterface
  public interface Io<T> {
    T run() throws IOException;
  }

  public static <T> T unchecked(Io<T> operation) {
    try {
      return operation.run();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Path directory(Path path) {
    return unchecked(() -> Files.createDirectories(path));
  }

  /** Also makes the directories above it. */
  public static Path write(Path file, String text) {
    directory(file.getParent());
    return unchecked(() -> Files.writeString(file, text));
  }

  /** Empty until the file exists. */
  public static String read(Path file) {
    return Files.exists(file) ? unchecked(() -> Files.readString(file)) : "";
  }

  public static void delete(Path file) {
    unchecked(() -> Files.deleteIfExists(file));
  }
}
