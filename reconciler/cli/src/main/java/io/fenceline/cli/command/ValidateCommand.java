package io.fenceline.cli.command;

import io.fenceline.model.plan.Plan;
import io.fenceline.plans.ReadResult;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code fenceline validate}. */
@Command(
    name = "validate",
    exitCodeOnExecutionException = 2,
    description = "Check the plan files. Exits 0 if valid, 1 if invalid, 2 if it could not run.")
public final class ValidateCommand implements Callable<Integer> {
  @Spec private @Nullable CommandSpec spec;
  @Mixin private PlanInput input = new PlanInput();

  @Override
  public Integer call() {
    CommandSpec command = Objects.requireNonNull(spec);
    return input.run(command, read -> command.commandLine().getOut().println(summary(read)));
  }

  private String summary(ReadResult read) {
    List<Plan> plans = read.plans();
    if (input.wantsJson()) {
      return PlanInput.report(read).toPrettyString();
    }
    return switch (plans.size()) {
      case 0 -> "valid, but there are no plans";
      case 1 -> "1 plan is valid";
      default -> plans.size() + " plans are valid";
    };
  }
}
