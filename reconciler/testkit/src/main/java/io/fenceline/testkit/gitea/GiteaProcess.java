package io.fenceline.testkit.gitea;

import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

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
    Path gitea = binary();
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

  /** On PATH, or where .ci/install puts it. */
  private static Path binary() {
    Path cache =
        variable("XDG_CACHE_HOME")
            .or(() -> variable("HOME").map(home -> home.resolve(".cache")))
            .orElse(Path.of("/nonexistent"));
    return Services.find("gitea")
        .or(
            () ->
                Optional.of(cache.resolve("fenceline/gitea/bin/gitea")).filter(Files::isExecutable))
        .orElseThrow(
            () ->
                Services.missing(
                    "gitea is not installed: put it on PATH, or run .ci/install with micromamba"));
  }

  private static Optional<Path> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty()).map(Path::of);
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
