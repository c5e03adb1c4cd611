package io.fenceline.cli.command;

import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import java.time.Duration;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Whose lease to ask for, and how long to wait for a node that knows. */
final class LeaseFlags {
  @Parameters(index = "0", paramLabel = "PLAN", description = "The plan's name.")
  PlanName plan = new PlanName("");

  @Option(
      names = "--site",
      required = true,
      paramLabel = "SITE",
      description = "One of the plan's sites.")
  SiteName site = new SiteName("");

  @Option(
      names = "--wait",
      paramLabel = "N",
      description =
          "Keep trying for N seconds while no node can answer, for example at boot. Default: 0.")
  Duration waitTime = Duration.ZERO;
}
