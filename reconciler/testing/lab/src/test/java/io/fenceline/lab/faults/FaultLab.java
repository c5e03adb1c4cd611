package io.fenceline.lab.faults;

import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.Services;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** What {@code bin/fault-lab} runs. */
@CommandLine.Command(name = "bin/fault-lab", exitCodeOnExecutionException = 2)
public final class FaultLab implements Callable<Integer> {
  /** The history is kept in memory. */
  private static final int MAX_FAULTS = 3000;

  @CommandLine.Spec CommandLine.Model.CommandSpec spec;

  @Option(names = "--faults", paramLabel = "N")
  int faults = 300;

  @Option(names = "--seed", paramLabel = "S")
  long seed = ThreadLocalRandom.current().nextInt(1_000_000);

  @Option(names = "--replication", paramLabel = "MODE")
  ReplicationMode mode = ReplicationMode.MANUAL;

  @Option(names = "--out", paramLabel = "DIR")
  @Nullable Path out;

  @Option(names = "--check", paramLabel = "DIR")
  @Nullable Path check;

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new FaultLab())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }

  @Override
  public Integer call() {
    CheckResult result = check == null ? play() : recheck(check);
    System.out.print(result.summary());
    return result.violations().isEmpty() ? 0 : 1;
  }

  private CheckResult play() {
    if (faults < 1 || faults > MAX_FAULTS) {
      throw new ParameterException(spec.commandLine(), "--faults must be from 1 to " + MAX_FAULTS);
    }
    if (!Services.isRoot()) {
      throw new ParameterException(spec.commandLine(), "the lab needs root, for its namespaces");
    }
    Path standard =
        Path.of(
            System.getProperty("fenceline.root"),
            "reconciler/testing/lab/target/faults",
            mode.label() + "-seed-" + seed);
    Path directory = TestFiles.directory(out == null ? standard : out);
    System.out.println("seed " + seed + "; the timeline, history and logs go to " + directory);
    FaultSchedule schedule = new FaultSchedule(seed, mode);
    return new FaultLabRun(mode, directory, System.out::println)
        .play(Stream.generate(schedule::next).iterator(), faults);
  }

  private CheckResult recheck(Path directory) {
    if (!Files.isRegularFile(directory.resolve(HistoryFile.NAME))) {
      throw new ParameterException(
          spec.commandLine(), "--check: " + directory + " has no " + HistoryFile.NAME);
    }
    return CheckResult.on(directory);
  }
}
