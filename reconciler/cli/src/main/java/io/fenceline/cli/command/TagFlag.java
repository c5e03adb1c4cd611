package io.fenceline.cli.command;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flag that groups operations for a report. */
final class TagFlag {
  @Option(
      names = "--tag",
      paramLabel = "NAME",
      order = 90,
      converter = Converters.Name.class,
      description = "Groups operations for fenceline report, as in drill-2027-q1.")
  private @Nullable String tag;

  void addTo(Map<String, ? super String> body) {
    if (tag != null) {
      body.put("tag", tag);
    }
  }
}
