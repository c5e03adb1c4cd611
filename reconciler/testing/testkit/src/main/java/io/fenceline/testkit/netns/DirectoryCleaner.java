package io.fenceline.testkit.netns;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Removes directories when it is closed, or when this JVM ends in any way, kill -9 included. */
public final class DirectoryCleaner implements AutoCloseable {
  /**
   * It tries again, because processes that die with the JVM may still be writing. Unlike rm, find
   * also removes a cgroup, whose files cannot be deleted.
   */
  private static final String SCRIPT =
      """
      while read -r directory; do set -- "$@" "$directory"; done
      [ $# -gt 0 ] || exit 0
      for attempt in $(seq 30); do
        find "$@" -xdev -delete
        [ -n "$(find "$@" -maxdepth 0)" ] || break
        sleep 1
      done
      """;

  // In a session of its own, out of reach of a signal to the test's process group.
  private final Process process =
      Namespaces.spawn(
          new ProcessBuilder("setsid", "sh", "-c", SCRIPT)
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.DISCARD));

  public Path newDirectory() {
    try {
      Path directory = Files.createTempDirectory("fenceline-lab").toRealPath();
      adopt(directory);
      return directory;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void adopt(Path directory) {
    if (directory.toString().contains("\n")) {
      throw new IllegalArgumentException("a line break in " + directory);
    }
    try {
      process.getOutputStream().write((directory + "\n").getBytes(UTF_8));
      process.getOutputStream().flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    try {
      process.getOutputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    process.onExit().join();
  }
}
