package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Progress;
import io.fenceline.drivers.support.HostFiles;
import io.fenceline.drivers.support.Subprocess;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs pg_basebackup or pg_rewind, and reads its progress from its output. */
final class CopyProgram {
  /**
   * Ends the whole process group when the node dies or the program exits. pg_basebackup forks a WAL
   * streamer, which would otherwise outlive it, keep its slot and fill the disk.
   */
  private static final String SCRIPT =
      """
      trap 'kill -KILL -$$' TERM
      "$@" 2>&1 & wait $!
      status=$?; trap '' TERM; kill -TERM -$$ 2>/dev/null; exit $status""";

  private static final Pattern PROGRESS_LINE =
      Pattern.compile("(?m)^ *(\\d{1,15})/(\\d{1,15}) kB .*$");
  private static final int TAIL_BYTES = 4096;

  private final PostgresInstance instance;
  private final String program;
  private final Path output;
  private volatile Progress last;

  CopyProgram(PostgresInstance instance, String program, String activity, long expectedBytes) {
    this.instance = instance;
    this.program = program;
    this.last = new Progress(activity, 0, expectedBytes);
    try {
      this.output = Files.createTempFile("fenceline-" + program, ".log");
    } catch (IOException e) {
      throw new DeviceException("cannot make a temporary file for " + program + "'s output: " + e);
    }
  }

  /** Returns its error, if it failed. */
  Optional<String> run(String option, Conninfo server, List<String> arguments, Deadline deadline) {
    // Without keepalives, a connection that the network has dropped would only look slow.
    Conninfo watched = server.with("keepalives_idle", "30").with("keepalives_interval", "10");
    List<String> all = Stream.concat(arguments.stream(), Stream.of("--progress")).toList();
    try {
      Subprocess.Result result =
          instance
              .programs()
              .clientInShell(SCRIPT, program, option, watched, all, deadline)
              .outputTo(output)
              .run(deadline);
      String said =
          PROGRESS_LINE
                  .matcher(tail())
                  .replaceAll("")
                  .replaceFirst("(?s)^.*?\\b(error|fatal): ", "")
              + result.err();
      return result.exit() == 0
          ? Optional.empty()
          : Optional.of(program + " exited " + result.exit() + ": " + result.quote(said));
    } finally {
      progress();
      HostFiles.delete(output);
    }
  }

  Progress progress() {
    PROGRESS_LINE
        .matcher(tail())
        .results()
        .reduce((earlier, later) -> later)
        .ifPresent(
            line ->
                last =
                    new Progress(
                        last.activity(),
                        Long.parseLong(line.group(1)) * 1024,
                        Long.parseLong(line.group(2)) * 1024));
    return last;
  }

  /** Whole lines only. */
  private String tail() {
    long from = Math.max(0, output.toFile().length() - TAIL_BYTES);
    String text =
        new String(
                new DataDirectory(HostFiles.directoryOf(output))
                    .readBytes(output.getFileName().toString(), from, TAIL_BYTES),
                StandardCharsets.UTF_8)
            .replace('\r', '\n');
    return text.substring(from == 0 ? 0 : text.indexOf('\n') + 1);
  }
}
