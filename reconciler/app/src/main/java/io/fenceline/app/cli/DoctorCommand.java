package io.fenceline.app.cli;

import io.fenceline.app.client.Doctor;
import io.fenceline.app.client.Exit;
import io.fenceline.core.plan.Selector;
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

  @Mixin private Selection selection = new Selection();

  @Option(names = "--strict", description = "Exit 1 for a warning too.")
  private boolean strict;

  @Override
  Exit run() {
    Selector selector = selection.insteadOf(plan, this).orElse(null);
    return new Doctor(api(), screen()).run(plan, selector, strict);
  }
}
