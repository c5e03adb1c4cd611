package io.fenceline.app.cli;

import io.fenceline.app.client.Exit;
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
