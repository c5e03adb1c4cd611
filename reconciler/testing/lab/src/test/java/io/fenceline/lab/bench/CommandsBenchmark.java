package io.fenceline.lab.bench;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.Launcher;
import io.fenceline.lab.support.TestFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Prints how long common commands take as whole processes. */
public final class CommandsBenchmark {
  private static final int PLANS = 40;
  private static final int RUNS = 15;

  private CommandsBenchmark() {}

  /** Takes an empty directory to work in. */
  public static void main(String[] arguments) {
    try (InstantPlansCluster estate =
        InstantPlansCluster.start(Deployment.in(Path.of(arguments[0]), 3))) {
      IntStream.range(0, PLANS).forEach(number -> estate.write(number, ""));
      estate.commit();
      estate.awaitAll(PLANS, "adoption", PlanStatus::canFailOver);
      Api api = estate.nodes().api();
      time(api, "--version");
      time(api, "validate", System.getProperty("fenceline.root") + "/plans-example-repo");
      time(api, "status");
    }
  }

  private static void time(Api api, String... words) {
    ProcessBuilder command =
        Launcher.command(List.of(), List.of(words))
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    command.environment().put("FENCELINE_SERVER", api.url().toString());
    command.environment().put("FENCELINE_TOKEN", api.token());
    Timings times = new Timings(Stream.generate(() -> run(command)).limit(RUNS).toList());
    System.out.printf(
        "%-10s median %.0f ms, slowest %.0f ms%n",
        words[0], times.medianMillis(), times.percentileMillis(100));
  }

  private static Duration run(ProcessBuilder command) {
    long began = System.nanoTime();
    int status = TestFiles.unchecked(command::start).onExit().join().exitValue();
    if (status != 0) {
      throw new IllegalStateException(command.command() + " exited with " + status);
    }
    return Duration.ofNanos(System.nanoTime() - began);
  }
}
