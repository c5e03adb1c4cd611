package io.fenceline.lab.peers;

import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.Services;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** One request, which wrk repeats over 32 connections. */
record Wrk(URI url, Path script) {
  private static final String SUMMARY =
      """
      function done(summary, latency)
        local e = summary.errors
        print(string.format("figures %d %d %d %d %d", summary.requests, summary.duration,
          latency:percentile(99), e.status, e.connect + e.write + e.timeout))
      end
      """;

  /**
   * Answers that were errors do not count.
   *
   * @param failures error statuses, and requests that could not be sent or timed out
   */
  record Result(double perSecond, double p99Millis, long failures) {}

  /** The Lua shapes the request. It goes in a file, since it may hold a token. */
  static Wrk of(URI url, Path script, String lua) {
    return new Wrk(url, TestFiles.write(script, lua + "\n" + SUMMARY));
  }

  Result run(Duration length) {
    ProcessBuilder builder =
        new ProcessBuilder(
                Services.program("wrk", "wrk").toString(),
                "--threads=1",
                "--connections=32",
                "--timeout=5s",
                "--duration=" + length.toSeconds() + "s",
                "--script=" + script,
                url.toString())
            .redirectErrorStream(true);
    List<String> said = TestFiles.unchecked(builder::start).inputReader().lines().toList();
    String[] words =
        said.stream()
            .filter(line -> line.startsWith("figures "))
            .findFirst()
            .orElseThrow(() -> new IllegalStateException("wrk failed: " + said))
            .split(" ", -1);
    long refused = Long.parseLong(words[4]);
    return new Result(
        (Long.parseLong(words[1]) - refused) * 1e6 / Long.parseLong(words[2]),
        Long.parseLong(words[3]) / 1e3,
        refused + Long.parseLong(words[5]));
  }
}
