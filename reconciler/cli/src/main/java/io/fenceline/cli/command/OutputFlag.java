package io.fenceline.cli.command;

import io.fenceline.cli.view.Screen;
import java.io.PrintWriter;
import picocli.CommandLine.Option;

/** The {@code --output} flag. */
final class OutputFlag {
  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      order = 100,
      description = "text (the default) or json.")
  private Kind kind = Kind.TEXT;

  private enum Kind {
    TEXT,
    JSON
  }

  Screen screen(PrintWriter out) {
    return new Screen(out, kind == Kind.JSON);
  }
}
