package io.fenceline.cli.command;

import java.time.Duration;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Whose lease to ask for, and how long to wait for a node that knows. */
final class LeaseFlags {
  @Parameters(
      index = "0",
      paramLabel = "PLAN",
      converter = Converters.Name.class,
      description = "The plan's name.")
  private String plan = "";

  @Option(
      names = "--site",
      required = true,
      paramLabel = "SITE",
      converter = Converters.Name.class,
      description = "One of the plan's sites.")
  private String site = "";

  @Option(
      names = "--wait",
      paramLabel = "N",
      converter = Converters.Seconds.class,
      description = "Keep asking for N seconds while no node knows, as at boot. Default: 0.")
  private Duration waitTime = Duration.ZERO;

  String plan() {
    return plan;
  }

  String site() {
    return site;
  }

  Duration waitTime() {
    return waitTime;
  }
}
