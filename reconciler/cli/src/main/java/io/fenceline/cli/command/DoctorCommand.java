package io.fenceline.cli.command;

import io.fenceline.cli.action.DoctorAction;
import io.fenceline.cli.view.Exit;
import io.fenceline.model.plan.Selector;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "doctor",
    description = "Find what would keep a failover from working. Changes nothing.")
final class DoctorCommand extends ClientCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "PLAN",
      converter = Converters.Name.class,
      description = "Only this plan. Default: every plan.")
  private @Nullable String plan;

  @Mixin private SelectionFlags selection = new SelectionFlags();

  @Option(names = "--strict", description = "Exit 1 for a warning too.")
  private boolean strict;

  @Override
  Exit run() {
    Selector selector = selection.selectorUnlessPlan(plan, this).orElse(null);
    return new DoctorAction(api(), screen()).run(plan, selector, strict);
  }
}
