package io.fenceline.testkit.postgres;

import static org.awaitility.Awaitility.await;

import io.fenceline.testkit.Services;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * A server's temporary directory, and the processes that work in it. When the test is root, both
 * belong to the postgres user.
 */
record ServerHome(Path path) {
  static final Duration WAIT_TIMEOUT = Duration.ofSeconds(90);

  static ServerHome create(String prefix) {
    try {
      Path path = Files.createTempDirectory(prefix).toRealPath();
      giveToServerUser(path);
      return new ServerHome(path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void giveToServerUser(Path file) throws IOException {
    if (Services.isRoot()) {
      Files.setOwner(
          file,
          file.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("postgres"));
    }
  }

  /** The words that run a program at a location, as the server's user. */
  static List<String> launcher(ServerLocation location) {
    List<String> words = new ArrayList<>(location.prefix());
    if (Services.isRoot()) {
      words.addAll(
          List.of(
              Services.program("setpriv", "util-linux").toString(),
              "--reuid=postgres",
              "--regid=postgres",
              "--init-groups"));
    }
    return words;
  }

  /** Runs a program, which must succeed, and returns its output. */
  String run(List<String> words) {
    try {
      return execute(words);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  private String execute(List<String> words) throws IOException, InterruptedException {
    Path output = Files.createTempFile(path, "output", ".txt");
    ProcessBuilder builder =
        new ProcessBuilder(words)
            .directory(new File("/"))
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
    builder.environment().putAll(Map.of("HOME", path.toString(), "LC_ALL", "C"));
    Process process = builder.start();
    try {
      boolean succeeded =
          process.waitFor(WAIT_TIMEOUT.toSeconds(), TimeUnit.SECONDS) && process.exitValue() == 0;
      String said = Files.readString(output).strip();
      if (!succeeded) {
        throw new IllegalStateException(String.join(" ", words) + " failed: " + said);
      }
      return said;
    } finally {
      process.destroyForcibly();
      Files.delete(output);
    }
  }

  /** Found by working directory, which also holds across PID namespaces. */
  List<ProcessHandle> processes() {
    return ProcessHandle.allProcesses()
        .filter(
            process -> {
              try {
                return Files.readSymbolicLink(Path.of("/proc/" + process.pid() + "/cwd"))
                    .startsWith(path);
              } catch (IOException notOurs) {
                return false;
              }
            })
        .toList();
  }

  void killProcesses() {
    List<ProcessHandle> killed = new ArrayList<>();
    await()
        .atMost(WAIT_TIMEOUT)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .until(
            () -> {
              List<ProcessHandle> left = processes();
              left.forEach(ProcessHandle::destroyForcibly);
              killed.addAll(left);
              // Until it has been reaped, a dead postmaster keeps the next one from starting.
              return killed.stream().noneMatch(ProcessHandle::isAlive);
            });
  }

  void delete() {
    try (Stream<Path> files = Files.walk(path)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
