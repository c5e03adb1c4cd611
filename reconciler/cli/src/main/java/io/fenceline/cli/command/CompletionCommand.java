package io.fenceline.cli.command;

import io.fenceline.cli.view.Exit;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

/** {@code fenceline completion}. */
@Command(name = "completion", description = "Print the completion script for bash.")
final class CompletionCommand extends Subcommand {
  @Override
  Exit run() {
    out().print(AutoComplete.bash(spec().root().name(), spec().root().commandLine()));
    return Exit.DONE;
  }
}
