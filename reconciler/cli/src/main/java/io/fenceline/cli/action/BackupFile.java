package io.fenceline.cli.action;

import io.fenceline.api.BackupLineReader;
import io.fenceline.cli.view.DisplayText;
import io.fenceline.engine.api.BadBackupException;
import io.fenceline.engine.backup.BackupFormat;
import io.fenceline.engine.backup.BackupReader;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** A backup on this machine's disk. */
final class BackupFile {
  private BackupFile() {}

  /**
   * Reads a file to its end, as a node would.
   *
   * @throws BadBackupException at the first fault
   */
  static BackupReader.Contents readAndVerify(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      BackupLineReader lines = new BackupLineReader(in);
      BackupReader reader = new BackupReader();
      for (String line = lines.line(); line != null; line = lines.line()) {
        reader.read(line);
      }
      return reader.finish();
    }
  }

  /** An empty file of mode 0600, beside the one that it is to replace. */
  static Path temporaryFileFor(Path file) throws IOException {
    return Files.createTempFile(directory(file), ".fenceline-backup-", ".tmp");
  }

  /**
   * Why a file should not be replaced by a new backup. After the store is lost, the next scheduled
   * backup would otherwise overwrite the one that the restore needs.
   */
  static Optional<String> reasonToKeep(Path file, BackupReader.Contents next) throws IOException {
    if (!Files.exists(file) || Files.size(file) == 0) {
      return Optional.empty();
    }
    try (InputStream in = Files.newInputStream(file)) {
      BackupFormat.Header old =
          BackupReader.headerOf(Objects.requireNonNullElse(new BackupLineReader(in).line(), ""));
      String taken = ", taken " + DisplayText.timestamp(old.taken());
      if (old.store().isEmpty()) {
        return Optional.empty();
      }
      if (!old.store().equals(next.header().store())) {
        return Optional.of(
            "it is a backup of another store, or of this one before it was lost" + taken);
      }
      if (old.revision() > next.header().revision()) {
        return Optional.of(
            "it is a backup of this store before it went back to a snapshot" + taken);
      }
      return lossSince(readAndVerify(file), next)
          .map(loss -> "it is a backup from before " + loss + taken);
    } catch (BadBackupException e) {
      return Optional.of("it is not a backup that this version can read");
    }
  }

  /**
   * Detects that the store went back to a snapshot, even after its revision has caught up again: a
   * plan that lost writes is then frozen, or at a lower generation than in the old backup.
   */
  private static Optional<String> lossSince(BackupReader.Contents old, BackupReader.Contents next) {
    for (Map.Entry<PlanName, PlanState> plan : old.states().entrySet()) {
      PlanState was = plan.getValue();
      PlanState is = next.states().get(plan.getKey());
      if (is != null && is.phase() == Phase.FROZEN && was.phase() != Phase.FROZEN) {
        return Optional.of(plan.getKey() + " was frozen");
      }
      if ((is == null ? Generation.NONE : is.generation()).isBelow(was.generation())) {
        return Optional.of(
            "the store lost generation " + was.generation() + " of " + plan.getKey());
      }
    }
    return Optional.empty();
  }

  static void install(Path draft, Path file) throws IOException {
    sync(draft);
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    sync(directory(file));
  }

  private static Path directory(Path file) {
    return file.toAbsolutePath().resolveSibling(".");
  }

  private static void sync(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }
}
