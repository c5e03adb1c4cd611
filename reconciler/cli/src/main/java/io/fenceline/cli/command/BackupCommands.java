package io.fenceline.cli.command;

import io.fenceline.cli.action.BackupActions;
import io.fenceline.cli.view.Exit;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fenceline backup} and {@code fenceline restore}. */
final class BackupCommands {
  private BackupCommands() {}

  @Command(name = "backup", description = "Save the plans' states and histories in a file (admin).")
  static final class Backup extends ClientCommand {
    @Parameters(paramLabel = "FILE", description = "Replaced whole, or not at all.")
    private Path file = Path.of("");

    @Option(names = "--force", description = "Replace the file even if a restore may need it.")
    private boolean force;

    @Override
    Exit run() {
      return new BackupActions(api(), screen()).backup(file, force);
    }
  }

  @Command(
      name = "restore",
      description = "Merge a backup into the store, and freeze every plan (admin).")
  static final class Restore extends ClientCommand {
    @Parameters(paramLabel = "FILE", description = "What fenceline backup wrote.")
    private Path file = Path.of("");

    @Option(names = "--dry-run", description = "Say what would happen, and change nothing.")
    private boolean dryRun;

    @Option(names = "--force", description = "Go on though the store has live plans.")
    private boolean force;

    @Option(names = "--reason", paramLabel = "TEXT", description = "For the history.")
    private String reason = "";

    @Override
    Exit run() {
      return new BackupActions(api(), screen()).restore(file, dryRun, force, reason);
    }
  }
}
