package io.fenceline.cli.command;

import io.fenceline.cli.view.Exit;
import picocli.CommandLine.Parameters;

/** A change that is only ever asked of one plan. */
abstract class OnePlanCommand extends ChangeCommand {
  @Parameters(
      paramLabel = "PLAN",
      converter = Converters.Name.class,
      description = "The plan's name.")
  private String plan = "";

  @Override
  final Exit run() {
    return submit(plan);
  }
}
