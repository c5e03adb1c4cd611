package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Subprocess;
import java.nio.file.Files;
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
 * continues. The marker is removed only once the directory is a standby again.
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
  private final Deadline deadline;
  private final Consumer<Step> afterStep;

  DataDirRewrite(
      PostgresInstance instance, DiscardedDataDir discarded, Call call, Consumer<Step> afterStep) {
    this.instance = instance;
    this.directory = instance.directory();
    this.discarded = discarded;
    this.call = call;
    this.deadline = call.deadline();
    this.afterStep = afterStep;
  }

  /**
   * Rewrites a running standby, and leaves it stopped. Returns a report of what was discarded and
   * where the copy is.
   */
  String begin(HistoryComparison comparison, ReplicationLink link, UpstreamServer owner) {
    discarded.prepare(deadline);
    boolean rebuild = comparison.rebuildReason().isPresent();
    if (rebuild) {
      // The slow part comes first, so that its failure leaves the standby as it was.
      takeBaseBackup(owner);
    } else {
      owner.ensureCheckpointOn(comparison.owner().timeline(), deadline);
    }
    link.save(directory);
    ReplicationLink.suspendStreaming(directory);
    instance.postmaster().stop(deadline);
    afterStep.accept(Step.STOPPED);
    discarded.save(comparison, link, deadline);
    afterStep.accept(Step.SAVED);
    writeMarker(rebuild ? RewriteMarker.Stage.MOVING_OUT : RewriteMarker.Stage.REWINDING);
    afterStep.accept(Step.MARKED);
    Optional<String> whyNot = rebuild ? comparison.rebuildReason() : rewind(comparison);
    return finish() + whyNot.map(why -> "; it was rebuilt because " + why).orElse("");
  }

  /**
   * Continues from the stage in the marker. An unfinished rewind leaves unusable data, so it
   * becomes a rebuild.
   */
  String finish() {
    String note = discarded.note();
    if (stage() == RewriteMarker.Stage.REWINDING) {
      takeBaseBackup(owner());
      writeMarker(RewriteMarker.Stage.MOVING_OUT);
    }
    if (stage() == RewriteMarker.Stage.MOVING_OUT) {
      discarded.moveContents(directory, discarded.oldData(), deadline);
      discarded.oldData().write(DataDirectory.STANDBY_SIGNAL, "");
      discarded.oldData().write(DataDirectory.PG_VERSION, directory.version() + "\n");
      afterStep.accept(Step.MOVED_OUT);
      writeMarker(RewriteMarker.Stage.MOVING_IN);
    }
    if (stage() == RewriteMarker.Stage.MOVING_IN) {
      discarded.moveContents(discarded.incoming(), directory, deadline);
      afterStep.accept(Step.MOVED_IN);
      writeMarker(RewriteMarker.Stage.CONFIGURING);
    }
    finishAsStandby();
    return Files.exists(discarded.oldData().path())
        ? "rebuilt, with the old data directory kept in " + discarded.oldData().path() + "; " + note
        : "rewound; " + note;
  }

  private void finishAsStandby() {
    discarded.remove(discarded.incoming().path(), deadline);
    discarded.restoreOperatorFiles(deadline);
    // The owner may have changed since the job began, and the first start needs its WAL.
    ReplicationLink.of(instance, discarded.originalConninfo(), call).save(directory);
    afterStep.accept(Step.CONFIGURED);
    directory.write(DataDirectory.STANDBY_SIGNAL, "");
    afterStep.accept(Step.SIGNALLED);
    directory.write(DataDirectory.PG_VERSION, directory.version() + "\n");
    afterStep.accept(Step.UNMARKED);
  }

  /**
   * Runs pg_rewind. If that does not work, it returns the reason and leaves the stage at REWINDING.
   */
  private Optional<String> rewind(HistoryComparison comparison) {
    ControlData control = ControlData.read(instance.programs(), deadline);
    if (!control.cleanlyShutDown()) {
      return Optional.of("the server did not stop cleanly");
    }
    if (control.checkpointTimeline() != comparison.local().timeline()) {
      return Optional.of(
          "it has no checkpoint on its last timeline, which would mislead pg_rewind");
    }
    UpstreamServer owner = owner();
    List<String> arguments = List.of("--target-pgdata=" + directory.path(), "--no-ensure-shutdown");
    Subprocess.Result result =
        instance
            .programs()
            .client("pg_rewind", "--source-server", owner.superuser().server(), arguments, deadline)
            .run(deadline);
    afterStep.accept(Step.REWOUND);
    // pg_rewind also exits 0 when it finds nothing to do, and then writes no backup_label.
    Optional<String> label = directory.read("backup_label");
    if (result.exit() != 0 || label.isEmpty()) {
      return Optional.of(result.summary());
    }
    if (!comparison.hasArchive()
        && (!hasFirstSegment(label.get())
            || owner.hasRecycled(comparison.fork(), comparison.segmentBytes(), deadline))) {
      return Optional.of("the WAL that a rewound server must replay has been recycled");
    }
    writeMarker(RewriteMarker.Stage.CONFIGURING);
    return Optional.empty();
  }

  private boolean hasFirstSegment(String label) {
    Matcher start =
        Pattern.compile("START WAL LOCATION: \\S+ \\(file [0-9A-F]{8}([0-9A-F]{16})\\)")
            .matcher(label);
    return start.find()
        && directory.list("pg_wal").stream().anyMatch(name -> name.endsWith(start.group(1)));
  }

  private void takeBaseBackup(UpstreamServer owner) {
    DataDirectory incoming = discarded.incoming();
    discarded.remove(incoming.path(), deadline);
    List<String> arguments =
        List.of(
            "--pgdata=" + incoming.path(),
            "--checkpoint=fast",
            "--wal-method=stream",
            "--no-manifest",
            "--no-password");
    owner.runReplicationClient("pg_basebackup", arguments, deadline).orThrow();
    // Without PG_VERSION, nobody can start a server on the copy by mistake.
    incoming.delete(DataDirectory.PG_VERSION);
    afterStep.accept(Step.COPIED);
  }

  /** The plan may have changed since the job began, so the owner is checked again. */
  private UpstreamServer owner() {
    UpstreamServer owner =
        UpstreamServer.of(
            instance,
            ReplicationLink.of(instance, discarded.conninfoWithSavedPassfile(), call).conninfo(),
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

  private void writeMarker(RewriteMarker.Stage stage) {
    directory.write(
        DataDirectory.PG_VERSION,
        new RewriteMarker(directory.version(), stage, discarded.job()).text());
  }
}
