package io.fenceline.cli.command;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that go into the history with a change. */
final class HistoryFlags {
  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      order = 90,
      description = "Why you are doing this. It is recorded in the history.")
  String reason = "";

  @Option(
      names = "--tag",
      paramLabel = "NAME",
      order = 90,
      converter = Converters.Name.class,
      description =
          "A name, such as drill-2027-q1, by which fenceline report can select this operation.")
  @Nullable String tag;
}
