package io.fenceline.cli.view;

import static java.util.stream.Collectors.joining;

import io.fenceline.model.command.DryRun;
import io.fenceline.model.plan.SiteName;

/** What an operation would do, for a person. */
public final class DryRunView {
  private DryRunView() {}

  public static Exit show(Screen screen, DryRun run) {
    screen.line("Dry run: " + run.summary());
    int number = 0;
    for (DryRun.Step step : run.steps()) {
      screen.line("%3d. %s".formatted(++number, step.text()));
    }
    if (!run.debts().isEmpty()) {
      screen.line(
          "Would owe a fence: " + run.debts().stream().map(SiteName::value).collect(joining(", ")));
    }
    if (!run.dataAtRisk().isEmpty()) {
      screen.line("Data at risk: " + run.dataAtRisk());
    }
    screen.findings("Warning", run.warnings());
    screen.findings("Would be refused", run.refusals());
    screen.findings("Would be blocked", run.blockers());
    return exit(run);
  }

  public static Exit exit(DryRun run) {
    if (!run.allowed()) {
      return Exit.NO;
    }
    return run.blockers().isEmpty() ? Exit.DONE : Exit.BLOCKED;
  }
}
