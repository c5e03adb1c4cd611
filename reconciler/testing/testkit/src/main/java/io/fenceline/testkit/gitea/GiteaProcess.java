package io.fenceline.testkit.gitea;

import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The installed Gitea, under a shell that cleans up when its input closes, however the JVM ends.
 */
final class GiteaProcess implements AutoCloseable {
  /** Gitea refuses to be root, and nobody else may enter root's home, where the binary may be. */
  private static final String SUPERVISOR =
      """
      dir=$1; as=
      trap '' HUP INT TERM PIPE
      cd "$dir" || exit
      if [ "$(id -u)" = 0 ]; then
        chown -R nobody: .
        as="setpriv --reuid=nobody --regid=$(id -g nobody) --clear-groups"
      fi
      ln "$2" gitea 2>/dev/null || cp "$2" gitea
      $as env -i PATH="$PATH" HOME="$dir" USER="$($as id -un)" \\
        "$dir/gitea" web --work-path "$dir" --config "$dir/app.ini" </dev/null &
      pid=$!
      read -r _
      kill -KILL "$pid"; wait "$pid"
      # A git that it started may still be writing.
      rm -rf "$dir" || { sleep 2; rm -rf "$dir"; }
      """;

  private final Path log;
  private final Process supervisor;

  GiteaProcess(String configuration) {
    Path gitea = Services.fromCondaForge("gitea", "gitea");
    Services.program("git", "git");
    try {
      Path directory = Files.createTempDirectory("fenceline-gitea-");
      Files.writeString(directory.resolve("app.ini"), configuration);
      log = directory.resolve("output");
      supervisor =
          new ProcessBuilder(
                  "sh", "-c", SUPERVISOR, "sh", directory.toString(), gitea.toRealPath().toString())
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String log() {
    try {
      return Files.readString(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    try {
      supervisor.getOutputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    supervisor.onExit().join();
  }
}
