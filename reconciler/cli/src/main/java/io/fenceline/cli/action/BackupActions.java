package io.fenceline.cli.action;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiPath;
import io.fenceline.api.ApiResponse;
import io.fenceline.cli.view.DisplayText;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.engine.api.BadBackupException;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.engine.backup.BackupReader;
import io.fenceline.engine.store.Json;
import io.fenceline.model.command.Remedy;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Runs {@code fenceline backup} and {@code fenceline restore}. */
public record BackupActions(ApiClient api, Screen screen) {

  /** The file is replaced only by a backup that has been read back whole. */
  public Exit backup(Path file, boolean force) {
    if (Files.exists(file) && !Files.isRegularFile(file)) {
      throw new UserException(file + " is not a regular file");
    }
    try {
      Path draft = BackupFile.temporaryFileFor(file);
      draft.toFile().deleteOnExit();
      try {
        BackupReader.Contents backup = fetch(draft);
        Optional<String> keep = force ? Optional.empty() : BackupFile.reasonToKeep(file, backup);
        if (keep.isPresent()) {
          screen.document(Map.of("result", Exit.NO, "detail", keep.get()));
          screen.line("Refused to replace " + file + ": " + keep.get());
          screen.line("  next: choose another name; or, to replace it, add --force");
          return Exit.NO;
        }
        BackupFile.install(draft, file);
        return reportSaved(file, backup);
      } finally {
        Files.deleteIfExists(draft);
      }
    } catch (IOException e) {
      throw UserException.of("cannot write " + file, e);
    }
  }

  private BackupReader.Contents fetch(Path draft) {
    List<String> failures = new ArrayList<>();
    for (URI server : api.servers()) {
      try {
        api.download(server, ApiPath.BACKUP, draft);
        return BackupFile.readAndVerify(draft);
      } catch (IOException | UserException | BadBackupException e) {
        failures.add(server + ": " + e.getMessage());
      }
    }
    throw new UserException("no backup was taken (" + String.join("; ", failures) + ")");
  }

  private Exit reportSaved(Path file, BackupReader.Contents backup) {
    ObjectNode document = Json.MAPPER.valueToTree(backup.header());
    screen.document(
        document
            .put("file", file.toString())
            .put("plans", backup.states().size())
            .put("history_records", backup.historyRecords()));
    screen.line(
        "wrote %s: %s and %s of history, at revision %d"
            .formatted(
                file,
                DisplayText.count(backup.states().size(), "plan"),
                DisplayText.count(backup.historyRecords(), "record"),
                backup.header().revision()));
    return Exit.DONE;
  }

  public Exit restore(Path file, boolean dryRun, boolean force, String reason) {
    if (Files.exists(file) && !Files.isRegularFile(file)) {
      throw new UserException(
          file + " is not a regular file; a restore must read it twice, so a pipe will not work");
    }
    try {
      BackupFile.readAndVerify(file);
    } catch (IOException e) {
      throw UserException.of("cannot read " + file, e);
    } catch (BadBackupException e) {
      screen.document(Map.of("result", Exit.NO, "detail", String.valueOf(e.getMessage())));
      screen.line("Refused, and nothing was changed: " + file + ", " + e.getMessage());
      return Exit.NO;
    }
    // This finds a node that reaches the store.
    URI server = api.get(ApiPath.PLANS.with("limit", 1)).orFail().server();
    ApiPath path =
        ApiPath.RESTORE.with("dry_run", dryRun).with("force", force).with("reason", reason);
    ApiResponse response;
    try {
      response = api.upload(server, path, file);
    } catch (IOException e) {
      return reportUnconfirmed(
          server + " did not answer (" + e.getMessage() + "); run it again", dryRun);
    }
    if (response.isServerError()) {
      return reportUnconfirmed(response.detail(), dryRun);
    }
    JsonNode report =
        response.isConflict() ? response.body().path("report") : response.orFail().body();
    screen.document(report);
    return show(response.read(report, RestoreReport.class));
  }

  private Exit reportUnconfirmed(String detail, boolean dryRun) {
    if (dryRun) {
      throw new UserException(detail);
    }
    return new CommandSender(api, screen).unconfirmed(detail).exit();
  }

  private Exit show(RestoreReport report) {
    screen.line(
        "The backup of %s has commit %s%s, and %s of history that the store lacked."
            .formatted(
                DisplayText.timestamp(report.taken()),
                DisplayText.shortCommit(report.commit()),
                report.commitRestored() ? ", which the store needs" : "",
                DisplayText.count(report.historyRecords(), "record")));
    screen.line("");
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("PLAN", "BEFORE", "AFTER", "GEN", "OWNER IN BACKUP", "NOTES"));
    for (RestoreReport.RestoredPlan plan : report.plans()) {
      rows.add(
          List.of(
              plan.plan().value(),
              DisplayText.orNone(plan.before()),
              plan.state().name(),
              plan.generation().toString(),
              plan.inBackup() ? DisplayText.orNone(plan.ownerInBackup()) : "not in it",
              String.join("; ", plan.notes())));
    }
    screen.table(rows);
    screen.line("");
    switch (report.outcome()) {
      case RESTORED -> {
        screen.line("Done: " + report.message() + ". No device was touched.");
        screen.line("  next: " + Remedy.recoverAll().text() + " --dry-run");
      }
      case DRY_RUN -> screen.line("Dry run: " + report.message() + ".");
      case REFUSED -> {
        screen.line("Refused, and nothing was changed: " + report.message() + ".");
        screen.line("  next: if this is the right store and it cannot be trusted, add --force");
      }
    }
    return report.outcome() == RestoreReport.Outcome.REFUSED ? Exit.NO : Exit.DONE;
  }
}
