package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Progress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Replaces a diverged standby's data with the owner's, by pg_rewind or by a new base backup.
 *
 * <p>It first saves what will be discarded, and then writes a {@link RewriteMarker}, which keeps
 * PostgreSQL from starting. If the node dies, the next call reads the stage in the marker and
 * continues. {@link StandbyRejoin} removes the marker only once the directory is a standby again.
 */
final class DataDirRewrite {
  /** The points at which the node may die. Tests stop the rewrite at each, and run it again. */
  enum Step {
    COPIED,
    STOPPED,
    SAVED,
    MARKED,
    REWOUND,
    MOVED_OUT,
    MOVED_IN,
    CONFIGURED,
    SIGNALLED,
    UNMARKED
  }

  private final PostgresInstance instance;
  private final DataDirectory directory;
  private final DiscardedDataDir discarded;
  private final Call call;
  private final RejoinJob job;
  private final Consumer<Step> afterStep;

  DataDirRewrite(
      PostgresInstance instance,
      DiscardedDataDir discarded,
      Call call,
      RejoinJob job,
      Consumer<Step> afterStep) {
    this.instance = instance;
    this.directory = instance.directory();
    this.discarded = discarded;
    this.call = call;
    this.job = job;
    this.afterStep = afterStep;
  }

  static Call withDeadline(Call call, Deadline deadline) {
    return new Call(
        call.plan(),
        call.site(),
        call.target(),
        call.generation(),
        deadline,
        call.upstream(),
        call.perimeter());
  }

  /** Rewrites a standby, and leaves it stopped and sealed. The job gets the report. */
  void begin(
      HistoryComparison comparison, ReplicationLink link, UpstreamServer owner, Deadline step) {
    Deadline deadline = call.deadline();
    discarded.prepare(deadline);
    boolean rebuild = comparison.rebuildReason().isPresent();
    if (!rebuild) {
      prepareRewind(comparison, owner);
    } else if (!job.hasCopy) {
      // The slow part comes first, so that its failure leaves the standby as it was.
      job.run(background -> takeBaseBackup(owner, background), step);
    }
    link.save(directory);
    ReplicationLink.suspendStreaming(directory);
    instance.postmaster().stop(deadline);
    afterStep.accept(Step.STOPPED);
    discarded.save(comparison, link, deadline);
    afterStep.accept(Step.SAVED);
    RewriteMarker.Stage first =
        rebuild ? RewriteMarker.Stage.MOVING_OUT : RewriteMarker.Stage.REWINDING;
    directory.write(
        DataDirectory.PG_VERSION,
        new RewriteMarker(directory.version(), first, discarded.job()).text());
    afterStep.accept(Step.MARKED);
    job.run(
        background -> {
          Optional<String> whyNot =
              rebuild ? comparison.rebuildReason() : rewind(comparison, background);
          job.report =
              finish(background) + whyNot.map(why -> "; it was rebuilt because " + why).orElse("");
        },
        step);
  }

  /**
   * Continues from the stage in the marker, and returns a report of what was discarded and where
   * the copy is. An unfinished rewind leaves unusable data, so it becomes a rebuild.
   */
  String finish(Deadline deadline) {
    String note = discarded.note();
    if (stage() == RewriteMarker.Stage.REWINDING) {
      takeBaseBackup(owner(deadline), deadline);
      directory.advanceRewrite(RewriteMarker.Stage.MOVING_OUT);
    }
    if (stage() == RewriteMarker.Stage.MOVING_OUT) {
      Path old = discarded.oldData().path();
      long total = discarded.bytesToCopyOut().values().stream().mapToLong(Long::longValue).sum();
      job.measureWith(
          () ->
              new Progress(
                  "moving the old data aside", total == 0 ? 0 : FileTools.sizeOf(old), total));
      discarded.moveOut(deadline);
      discarded.oldData().write(DataDirectory.STANDBY_SIGNAL, "");
      discarded.oldData().write(DataDirectory.PG_VERSION, directory.version() + "\n");
      afterStep.accept(Step.MOVED_OUT);
      directory.advanceRewrite(RewriteMarker.Stage.MOVING_IN);
    }
    if (stage() == RewriteMarker.Stage.MOVING_IN) {
      backup().moveIn(deadline);
      afterStep.accept(Step.MOVED_IN);
      directory.advanceRewrite(RewriteMarker.Stage.CONFIGURING);
    }
    new FileTools(instance.programs(), deadline).remove(discarded.incoming().path());
    discarded.restoreOperatorFiles(deadline);
    new UnarchivedWal(instance).dropCopiedMarkers();
    // The owner may have changed since the job began, and the first start needs its WAL.
    ReplicationLink.of(instance, discarded.originalConninfo(), withDeadline(call, deadline))
        .save(directory);
    return Files.exists(discarded.oldData().path())
        ? "rebuilt, with the old data directory kept in " + discarded.oldData().path() + "; " + note
        : "rewound; " + note;
  }

  private void prepareRewind(HistoryComparison comparison, UpstreamServer owner) {
    Deadline deadline = call.deadline();
    OwnerData.query(owner, deadline)
        .ifPresent(data -> backup().makeTablespaceDirectories(data, deadline));
    FileTools.handOverLostAndFound(directory.path(), directory);
    ExternalDir.of(directory, MountTable.read())
        .forEach(dir -> FileTools.handOverLostAndFound(dir.path(), directory));
    job.holdWal(owner, deadline);
    owner.ensureCheckpointOn(comparison.owner().timeline(), deadline);
  }

  /**
   * Runs pg_rewind. If that does not work, it returns the reason and leaves the stage at REWINDING.
   */
  private Optional<String> rewind(HistoryComparison comparison, Deadline deadline) {
    ControlData control = ControlData.read(instance.programs(), deadline);
    if (!control.cleanlyShutDown()) {
      return Optional.of("the server did not stop cleanly");
    }
    if (control.checkpointTimeline() != comparison.local().timeline()) {
      return Optional.of(
          "it has no checkpoint on its last timeline, which would mislead pg_rewind");
    }
    UpstreamServer owner = owner(deadline);
    Optional<String> error = runPgRewind(owner, comparison.hasArchive(), deadline);
    afterStep.accept(Step.REWOUND);
    // pg_rewind also exits 0 when it finds nothing to do, and then writes no backup_label.
    Optional<String> label = directory.read("backup_label");
    if (error.isPresent() || label.isEmpty()) {
      return error.or(() -> Optional.of("pg_rewind found nothing to do"));
    }
    if (!comparison.hasArchive()
        && (!hasFirstSegment(label.get())
            || owner.hasRecycled(comparison.fork(), comparison.segmentBytes(), deadline))) {
      return Optional.of("the WAL that a rewound server must replay has been recycled");
    }
    directory.advanceRewrite(RewriteMarker.Stage.CONFIGURING);
    return Optional.empty();
  }

  private Optional<String> runPgRewind(
      UpstreamServer owner, boolean hasArchive, Deadline deadline) {
    List<String> arguments =
        new ArrayList<>(List.of("--target-pgdata=" + directory.path(), "--no-ensure-shutdown"));
    if (hasArchive) {
      arguments.add("--restore-target-wal");
      ReplicationLink.resumeArchive(directory);
      instance.permit().grantIfGated(deadline);
      // pg_rewind looks for restore_command in the data directory, and before PostgreSQL 15 cannot
      // be told otherwise. The file goes when the server's own files are put back.
      if (!directory.has(PostgresqlConf.NAME)) {
        directory.write(
            PostgresqlConf.NAME,
            "include '" + instance.permit().config().path().toString().replace("'", "''") + "'\n");
      }
    }
    CopyProgram program = new CopyProgram(instance, "pg_rewind", "rewinding", 0);
    job.measureWith(program::progress);
    return program.run("--source-server", owner.superuser().server(), arguments, deadline);
  }

  private boolean hasFirstSegment(String label) {
    Matcher start =
        Pattern.compile("START WAL LOCATION: \\S+ \\(file [0-9A-F]{8}([0-9A-F]{16})\\)")
            .matcher(label);
    return start.find()
        && directory.list("pg_wal").stream().anyMatch(name -> name.endsWith(start.group(1)));
  }

  private void takeBaseBackup(UpstreamServer owner, Deadline deadline) {
    backup().take(owner, discarded.bytesToCopyOut(), job, deadline);
    afterStep.accept(Step.COPIED);
    job.hasCopy = true;
  }

  private BaseBackup backup() {
    return new BaseBackup(instance, directory, discarded.incoming());
  }

  /** The plan may have changed since the job began, so the owner is checked again. */
  private UpstreamServer owner(Deadline deadline) {
    UpstreamServer owner =
        UpstreamServer.of(
            instance,
            ReplicationLink.of(
                    instance, discarded.conninfoWithSavedPassfile(), withDeadline(call, deadline))
                .conninfo(),
            deadline);
    if (!owner.primaryHistory(deadline).systemId().equals(discarded.systemId())) {
      throw new DeviceException(
          "the server at " + owner.address() + " is of another cluster: check with.host");
    }
    return owner;
  }

  private RewriteMarker.Stage stage() {
    return directory.rewriteMarker().orElseThrow().stage();
  }
}
