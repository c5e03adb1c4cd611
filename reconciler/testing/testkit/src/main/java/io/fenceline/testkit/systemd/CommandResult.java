package io.fenceline.testkit.systemd;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** How a command ended. Its standard output and error have no white space at either end. */
public record CommandResult(String command, int status, String output, String errors) {

  /** Output goes to files, because a daemon that the command starts would keep a pipe open. */
  static CommandResult of(String command, List<String> words, Path scratch, Duration timeout) {
    try {
      Path output = Files.createTempFile(scratch, "output", "");
      Path errors = Files.createTempFile(scratch, "errors", "");
      Process process =
          new ProcessBuilder(words)
              .redirectOutput(output.toFile())
              .redirectError(errors.toFile())
              .start();
      process.getOutputStream().close();
      if (!process.waitFor(timeout.toSeconds(), TimeUnit.SECONDS)) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        throw new IllegalStateException(command + "\ndid not end: " + take(output) + take(errors));
      }
      return new CommandResult(command, process.exitValue(), take(output), take(errors));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted while waiting for " + command, e);
    }
  }

  public boolean succeeded() {
    return status == 0;
  }

  /** The output of a command that must have succeeded. */
  public String orThrow() {
    if (!succeeded()) {
      throw new IllegalStateException(toString());
    }
    return output;
  }

  @Override
  public String toString() {
    return "%s\nexited with %d:\n%s\n%s".formatted(command, status, output, errors).strip();
  }

  private static String take(Path file) throws IOException {
    String text = new String(Files.readAllBytes(file), UTF_8).strip();
    Files.delete(file);
    return text;
  }
}
