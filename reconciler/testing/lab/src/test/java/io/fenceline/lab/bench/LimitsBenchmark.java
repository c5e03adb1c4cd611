package io.fenceline.lab.bench;

import io.fenceline.lab.support.TestFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Prints how long {@code fenceline validate} takes at and past each limit, start-up included. */
public final class LimitsBenchmark {
  private static final Path ROOT = Path.of(System.getProperty("fenceline.root"));
  private static final List<String> FENCELINE = List.of(ROOT.resolve("bin/fenceline").toString());
  private static final int REFUSALS_EACH = 3;
  private static final int MILLIS_PER_TICK = 10;

  private LimitsBenchmark() {}

  /** Takes an empty directory to work in. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    Path work = Path.of(arguments[0]);
    System.out.printf(
        "%d cores, Java %s, load average %s%n",
        Runtime.getRuntime().availableProcessors(), Runtime.version(), FailoverBenchmark.load());
    System.out.printf("%-40s %9s %9s%n", "", "wall", "CPU");
    time("the example repository", ROOT.resolve("plans-example-repo"), "valid", REFUSALS_EACH);
    System.out.println("refused, median of " + REFUSALS_EACH + ":");
    timeAll(LargeRepository.pastALimit(), work, REFUSALS_EACH);
    System.out.println("accepted:");
    timeAll(LargeRepository.atTheLimits(), work, 1);
    System.out.println("load average " + FailoverBenchmark.load());
  }

  private static void timeAll(List<LargeRepository> repositories, Path work, int runs)
      throws IOException, InterruptedException {
    for (LargeRepository repository : repositories) {
      Path directory = Files.createTempDirectory(work, "repository");
      repository.writeTo(directory);
      time(repository.name(), directory, repository.says(), runs);
    }
  }

  private static void time(String name, Path directory, String says, int runs)
      throws IOException, InterruptedException {
    List<Duration> wall = new ArrayList<>();
    List<Duration> cpu = new ArrayList<>();
    for (int run = 0; run < runs; run++) {
      Duration cpuBefore = childrensCpu();
      long start = System.nanoTime();
      String output = SmallHeap.validate(FENCELINE, directory);
      wall.add(Duration.ofNanos(System.nanoTime() - start));
      cpu.add(childrensCpu().minus(cpuBefore));
      if (!output.contains(says)) {
        throw new IllegalStateException(name + " gave: " + output);
      }
    }
    System.out.printf(
        "  %-38s %6.0f ms %6.0f ms%n",
        name, new Timings(wall).medianMillis(), new Timings(cpu).medianMillis());
  }

  /** The fields cutime and cstime, which count the children that have ended. */
  private static Duration childrensCpu() {
    String[] fields = TestFiles.read(Path.of("/proc/self/stat")).split(" ", -1);
    return Duration.ofMillis(
        MILLIS_PER_TICK * (Long.parseLong(fields[15]) + Long.parseLong(fields[16])));
  }
}
