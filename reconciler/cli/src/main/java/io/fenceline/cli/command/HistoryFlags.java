package io.fenceline.cli.command;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that go into the history with a change. */
final class HistoryFlags {
  @Option(names = "--reason", paramLabel = "TEXT", order = 90, description = "For the history.")
  String reason = "";

  @Option(
      names = "--tag",
      paramLabel = "NAME",
      order = 90,
      converter = Converters.Name.class,
      description = "Groups operations for fenceline report, as in drill-2027-q1.")
  @Nullable String tag;
}
