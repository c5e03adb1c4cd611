package io.fenceline.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Finds a place for a program or native library, when the temporary directory may be noexec. */
public final class ExecutableDirectories {
  /** What is done in a directory. If it fails, the next directory is tried. */
  public interface Use<T> {
    T in(Path directory) throws IOException;
  }

  private ExecutableDirectories() {}

  /**
   * Uses the first that works of the temporary directory, {@code others}, /var/tmp and the user's
   * home.
   *
   * @throws IOException that names each directory, and why it did not work
   */
  public static <T> T useFirst(List<Path> others, Use<T> use) throws IOException {
    List<Path> directories = new ArrayList<>(others);
    directories.add(0, Path.of(System.getProperty("java.io.tmpdir")));
    directories.addAll(List.of(Path.of("/var/tmp"), Path.of(System.getProperty("user.home"))));
    List<String> failures = new ArrayList<>();
    for (Path directory : directories.stream().map(Path::toAbsolutePath).distinct().toList()) {
      try {
        requireExecutable(directory);
        return use.in(directory);
      } catch (IOException e) {
        failures.add(directory + " (" + UserException.reason(e) + ")");
      }
    }
    throw new IOException(String.join(", ", failures));
  }

  /** Fails unless a program that is put in the directory could run. */
  public static void requireExecutable(Path directory) throws IOException {
    Path test = Files.createTempFile(directory, "fenceline-", ".test");
    try {
      // The kernel denies this on a noexec file system, whatever the file's mode.
      if (!test.toFile().setExecutable(true) || !Files.isExecutable(test)) {
        throw new IOException("it is mounted noexec");
      }
    } finally {
      Files.deleteIfExists(test);
    }
  }
}
