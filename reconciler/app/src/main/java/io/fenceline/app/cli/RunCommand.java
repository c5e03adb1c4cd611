package io.fenceline.app.cli;

import io.fenceline.app.client.LeaseQuestion;
import io.fenceline.app.run.Supervisor;
import io.fenceline.app.run.Timings;
import io.fenceline.app.support.Printable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Unlike the other commands, this one exits with a code that is not its own. */
@Command(
    name = "run",
    showEndOfOptionsDelimiterInUsageHelp = true,
    description = "Run a command for as long as a site holds the plan.")
final class RunCommand implements Callable<Integer> {
  private static final Duration LEAST_GRACE = Duration.ofSeconds(1);
  private static final Duration LONGEST = Duration.ofDays(1);

  @Spec private @Nullable CommandSpec spec;
  @Mixin private LeaseOptions lease = new LeaseOptions();
  @Mixin private NodeAccess nodes = new NodeAccess();

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "COMMAND",
      description = "The program and its arguments, after --.")
  private List<String> command = new ArrayList<>();

  @Option(
      names = "--grace",
      paramLabel = "N",
      converter = Converters.Seconds.class,
      description = "Stop it after N seconds without an answer. Default: 10.")
  private Duration grace = Duration.ofSeconds(10);

  @Option(
      names = "--kill-after",
      paramLabel = "N",
      converter = Converters.Seconds.class,
      description = "Seconds between TERM and KILL. Default: 5.")
  private Duration killAfter = Duration.ofSeconds(5);

  @Override
  public Integer call() {
    CommandLine line = Objects.requireNonNull(spec).commandLine();
    check(line);
    LeaseQuestion question =
        new LeaseQuestion(
            nodes.api(Main.environment(line.getCommandSpec())), lease.plan(), lease.site());
    return new Supervisor(
            question,
            new Timings(lease.patience(), grace, killAfter),
            message -> line.getErr().println(Printable.line("fenceline run: " + message)))
        .run(command);
  }

  private void check(CommandLine line) {
    if (grace.compareTo(LEAST_GRACE) < 0 || grace.compareTo(LONGEST) > 0) {
      throw new ParameterException(
          line,
          "--grace must be from %d to %d".formatted(LEAST_GRACE.toSeconds(), LONGEST.toSeconds()));
    }
    if (killAfter.compareTo(LONGEST) > 0) {
      throw new ParameterException(line, "--kill-after must be at most " + LONGEST.toSeconds());
    }
  }
}
