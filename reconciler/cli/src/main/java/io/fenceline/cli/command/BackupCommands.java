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

  @Command(name = "backup", description = "Save every plan's state and history to a file (admin).")
  static final class Backup extends ClientCommand {
    @Parameters(
        paramLabel = "FILE",
        description = "The file to write. It is replaced only by a complete backup.")
    private Path file = Path.of("");

    @Option(
        names = "--force",
        description = "Replace the file even if it holds a backup that a restore may need.")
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
    @Parameters(paramLabel = "FILE", description = "A file that fenceline backup wrote.")
    private Path file = Path.of("");

    @Option(names = "--dry-run", description = "Show what would happen, and change nothing.")
    private boolean dryRun;

    @Option(names = "--force", description = "Restore even if the store has plans in use.")
    private boolean force;

    @Option(
        names = "--reason",
        paramLabel = "TEXT",
        description = "Why you are doing this. It is recorded in the history.")
    private String reason = "";

    @Override
    Exit run() {
      return new BackupActions(api(), screen()).restore(file, dryRun, force, reason);
    }
  }
}
