package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Command;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Replaces a standby's history with the owner's, by rewind or rebuild. The directory is untouched
 * until it is {@linkplain Seal sealed}, and is a standby again before the seal comes off.
 */
final class Rewrite {
  /** The points between its steps, at each of which it may die and be run again. */
  enum Step {
    COPIED,
    STOPPED,
    KEPT,
    SEALED,
    REWOUND,
    MOVED_OUT,
    MOVED_IN,
    CONFIGURED,
    SIGNALLED,
    UNSEALED
  }

  private final Instance instance;
  private final DataDirectory directory;
  private final Keep keep;
  private final Call call;
  private final Deadline deadline;
  private final Consumer<Step> progress;

  Rewrite(Instance instance, Keep keep, Call call, Consumer<Step> progress) {
    this.instance = instance;
    this.directory = instance.directory();
    this.keep = keep;
    this.call = call;
    this.deadline = call.deadline();
    this.progress = progress;
  }

  /** Takes a running standby, and leaves it stopped. Returns what was discarded and kept. */
  String begin(Comparison comparison, Link link, Owner owner) {
    keep.prepare(deadline);
    boolean rebuild = comparison.obstacle().isPresent();
    if (rebuild) {
      // The slow part comes first, so that its failure leaves the standby as it was.
      copyOwner(owner);
    } else {
      owner.checkpointOn(comparison.owner().timeline(), deadline);
    }
    link.save(directory);
    Link.suspend(directory);
    instance.postmaster().stop(deadline);
    progress.accept(Step.STOPPED);
    keep.save(comparison, link, deadline);
    progress.accept(Step.KEPT);
    seal(rebuild ? Seal.Stage.MOVING_OUT : Seal.Stage.REWINDING);
    progress.accept(Step.SEALED);
    Optional<String> whyNot = rebuild ? comparison.obstacle() : rewind(comparison);
    return finish() + whyNot.map(why -> "; it was rebuilt because " + why).orElse("");
  }

  /** Carries on from the stage in the seal. A rewind that did not finish cannot be trusted. */
  String finish() {
    String note = keep.note();
    if (stage() == Seal.Stage.REWINDING) {
      copyOwner(owner());
      seal(Seal.Stage.MOVING_OUT);
    }
    if (stage() == Seal.Stage.MOVING_OUT) {
      keep.moveContents(directory, keep.oldData(), deadline);
      keep.oldData().write(DataDirectory.STANDBY_SIGNAL, "");
      keep.oldData().write(DataDirectory.VERSION, directory.version() + "\n");
      progress.accept(Step.MOVED_OUT);
      seal(Seal.Stage.MOVING_IN);
    }
    if (stage() == Seal.Stage.MOVING_IN) {
      keep.moveContents(keep.incoming(), directory, deadline);
      progress.accept(Step.MOVED_IN);
      seal(Seal.Stage.CONFIGURING);
    }
    unsealAsStandby();
    return Files.exists(keep.oldData().path())
        ? "rebuilt, with the old data directory kept in " + keep.oldData().path() + "; " + note
        : "rewound; " + note;
  }

  private void unsealAsStandby() {
    keep.remove(keep.incoming().path(), deadline);
    keep.restoreOwnFiles(deadline);
    // The owner may have changed since the job began, and the first start needs its WAL.
    Link.of(instance, keep.originalLink(), call).save(directory);
    progress.accept(Step.CONFIGURED);
    directory.write(DataDirectory.STANDBY_SIGNAL, "");
    progress.accept(Step.SIGNALLED);
    directory.write(DataDirectory.VERSION, directory.version() + "\n");
    progress.accept(Step.UNSEALED);
  }

  /** Returns why it did not work; the seal then still says REWINDING. */
  private Optional<String> rewind(Comparison comparison) {
    ControlData control = ControlData.read(instance.programs(), deadline);
    if (!control.cleanlyShutDown()) {
      return Optional.of("the server did not stop cleanly");
    }
    if (control.checkpointTimeline() != comparison.local().timeline()) {
      return Optional.of(
          "it has no checkpoint on its last timeline, which would mislead pg_rewind");
    }
    Owner owner = owner();
    List<String> arguments = List.of("--target-pgdata=" + directory.path(), "--no-ensure-shutdown");
    Command.Result result =
        instance
            .programs()
            .client("pg_rewind", "--source-server", owner.superuser().server(), arguments, deadline)
            .run(deadline);
    progress.accept(Step.REWOUND);
    // It also exits 0 when it sees nothing to do, and then writes no label.
    Optional<String> label = directory.read("backup_label");
    if (result.exit() != 0 || label.isEmpty()) {
      return Optional.of(result.summary());
    }
    if (!comparison.hasArchive()
        && (!hasFirstSegment(label.get())
            || owner.hasRecycled(comparison.fork(), comparison.segmentBytes(), deadline))) {
      return Optional.of("the WAL that a rewound server must replay has been recycled");
    }
    seal(Seal.Stage.CONFIGURING);
    return Optional.empty();
  }

  private boolean hasFirstSegment(String label) {
    Matcher start =
        Pattern.compile("START WAL LOCATION: \\S+ \\(file [0-9A-F]{8}([0-9A-F]{16})\\)")
            .matcher(label);
    return start.find()
        && directory.list("pg_wal").stream().anyMatch(name -> name.endsWith(start.group(1)));
  }

  private void copyOwner(Owner owner) {
    DataDirectory incoming = keep.incoming();
    keep.remove(incoming.path(), deadline);
    List<String> arguments =
        List.of(
            "--pgdata=" + incoming.path(),
            "--checkpoint=fast",
            "--wal-method=stream",
            "--no-manifest",
            "--no-password");
    instance
        .programs()
        .client(
            "pg_basebackup",
            "--dbname",
            owner.replication().server().without("replication"),
            arguments,
            deadline)
        .run(deadline)
        .orThrow();
    // Without it the copy cannot be started where it lies.
    incoming.delete(DataDirectory.VERSION);
    progress.accept(Step.COPIED);
  }

  /** The plan may have changed since the job began, so the owner is checked again. */
  private Owner owner() {
    Owner owner = Owner.of(instance, Link.of(instance, keep.link(), call).conninfo(), deadline);
    if (!owner.history(deadline).cluster().equals(keep.cluster())) {
      throw new DeviceException(
          "the server at " + owner.address() + " is of another cluster: check with.host");
    }
    return owner;
  }

  private Seal.Stage stage() {
    return directory.seal().orElseThrow().stage();
  }

  private void seal(Seal.Stage stage) {
    directory.write(DataDirectory.VERSION, new Seal(directory.version(), stage, keep.job()).text());
  }
}
