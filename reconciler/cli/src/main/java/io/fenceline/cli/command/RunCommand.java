package io.fenceline.cli.command;

import io.fenceline.api.LeaseClient;
import io.fenceline.cli.run.LeaseSupervisor;
import io.fenceline.cli.run.SupervisorTimings;
import io.fenceline.support.Printable;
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

/**
 * {@code fenceline run}. It is no {@link Subcommand}, because it passes on its child's exit code.
 */
@Command(
    name = "run",
    showEndOfOptionsDelimiterInUsageHelp = true,
    description = "Run a command for as long as a site holds the plan's lease.")
final class RunCommand implements Callable<Integer> {
  private static final Duration MIN_GRACE = Duration.ofSeconds(1);
  private static final Duration MAX_DURATION = Duration.ofDays(1);

  @Spec private @Nullable CommandSpec spec;
  @Mixin private LeaseFlags lease = new LeaseFlags();
  @Mixin private ConnectionFlags nodes = new ConnectionFlags();

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "COMMAND",
      description = "The program and its arguments, after --.")
  private List<String> command = new ArrayList<>();

  @Option(
      names = "--grace",
      paramLabel = "N",
      description = "Stop the command if no node has answered for N seconds. Default: 10.")
  private Duration grace = Duration.ofSeconds(10);

  @Option(
      names = "--kill-after",
      paramLabel = "N",
      description = "Seconds between TERM and KILL. Default: 5.")
  private Duration killAfter = Duration.ofSeconds(5);

  @Override
  public Integer call() {
    CommandLine line = Objects.requireNonNull(spec).commandLine();
    check(line);
    LeaseClient question =
        new LeaseClient(nodes.api(Main.environment(line.getCommandSpec())), lease.plan, lease.site);
    return new LeaseSupervisor(
            question,
            new SupervisorTimings(lease.waitTime, grace, killAfter),
            message -> line.getErr().println(Printable.line("fenceline run: " + message)))
        .run(command);
  }

  private void check(CommandLine line) {
    if (grace.compareTo(MIN_GRACE) < 0 || grace.compareTo(MAX_DURATION) > 0) {
      throw new ParameterException(
          line,
          "--grace must be from %d to %d"
              .formatted(MIN_GRACE.toSeconds(), MAX_DURATION.toSeconds()));
    }
    if (killAfter.compareTo(MAX_DURATION) > 0) {
      throw new ParameterException(
          line, "--kill-after must be at most " + MAX_DURATION.toSeconds());
    }
  }
}
