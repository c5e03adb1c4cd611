package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Reading;
import java.util.Optional;

/**
 * Tells from a server's files and processes, with no SQL, that it cannot take a write: it can only
 * start as a standby, and either runs as one or has no process left.
 */
final class StandbyProof {
  /** Written when a fence stops the server, so that the node knows to start it again. */
  private static final String STOPPED_BY_FENCE = "fenceline.stopped";

  /** PostgreSQL writes this file at each start, just before it looks for standby.signal. */
  private static final String START_RECORD = "postmaster.opts";

  private final PostgresInstance instance;
  private final DataDirectory directory;

  StandbyProof(PostgresInstance instance) {
    this.instance = instance;
    this.directory = instance.directory();
  }

  /** Whether its next start would make a standby that stays one. */
  boolean startsAsStandby() {
    return isMarkedAsStandby() && ConfigFiles.read(instance).whyItPromotesItself().isEmpty();
  }

  private boolean isMarkedAsStandby() {
    // Read the marker before standby.signal. A promotion deletes the signal first and the marker
    // last, so this order cannot miss one.
    return !directory.isPromoting() && directory.has(DataDirectory.STANDBY_SIGNAL);
  }

  /** Whether it runs as a standby, which includes starting and stopping as one. */
  boolean runsAsStandby() {
    PidFile server = instance.postmaster().running().orElse(null);
    if (server == null || !startsAsStandby()) {
      return false;
    }
    // An interrupted fence can leave standby.signal under a primary. Until a server is ready,
    // pg_control may still describe its previous run, so the signal must be older than the start.
    return server.starting()
        ? directory.changedBefore(DataDirectory.STANDBY_SIGNAL, START_RECORD)
        : ControlData.stateOf(directory).isOfStandby();
  }

  /**
   * Whether a primary that a fence stops has written its shutdown checkpoint, has archived its WAL,
   * and has yet to exit. It has no session and accepts none, and its WAL has ended. Releasing a
   * large shared_buffers takes about half a second for each GB, which a switchover need not wait
   * for.
   */
  boolean isExiting() {
    return instance.postmaster().running().filter(PidFile::stopping).isPresent()
        && hasShutDownForFence()
        && new UnarchivedWal(instance).waiting().isEmpty()
        && startsAsStandby();
  }

  private boolean hasShutDownForFence() {
    return wasStoppedByFence() && ControlData.stateOf(directory) == ControlData.State.SHUT_DOWN;
  }

  /** The reading of a server whose postmaster is gone; empty if it would start as a primary. */
  Optional<Reading> readStopped(Deadline deadline) {
    boolean recovering = OfflineRecovery.isUnfinished(directory);
    if (!(recovering || isMarkedAsStandby()) || !directory.has("global/pg_control")) {
      return Optional.empty();
    }
    Optional<String> promotes = ConfigFiles.read(instance).whyItPromotesItself();
    if (promotes.isPresent()) {
      return Optional.of(Reading.unknown("stopped, but once started " + promotes.get()));
    }
    requireNoOtherServer(deadline);
    // After an orderly exit, the postmaster and its logging collector remain for a moment.
    boolean exitedInOrder = !directory.has("postmaster.pid") && hasShutDownForFence();
    if (!recovering && !exitedInOrder && instance.postmaster().hasProcesses()) {
      return Optional.of(
          Reading.unknown("the postmaster is gone, but some of its processes are still running"));
    }
    // The server may have been started as a primary and stopped again since the first look.
    if (!recovering && !isMarkedAsStandby()) {
      return Optional.empty();
    }
    return Optional.of(
        recovering || wasStoppedByFence()
            ? Reading.stoppedByFence("stopped by a fence, and can only start as a standby")
            : Reading.stoppedStandby("stopped, and can only start as a standby"));
  }

  /**
   * Throws if some server has the plan's socket or address. Either the plan names the wrong
   * directory, or the server's processes are in a PID namespace that the node cannot see.
   */
  void requireNoOtherServer(Deadline deadline) {
    instance.requireProcessVisible(deadline);
    if (PortListeners.anyPostgres(instance.settings(), PidFile.read(directory), deadline)
        && !instance.postmaster().hasProcesses()) {
      throw new ConfigurationException(
          "a server listens on port "
              + instance.settings().port()
              + ", but the node sees no process of "
              + directory.path()
              + ": correct with.data_dir, or run the node and the server in one PID namespace");
    }
  }

  /** Any later start ends the mark, so a standby that someone then stops is left alone. */
  boolean wasStoppedByFence() {
    return directory.has(STOPPED_BY_FENCE)
        && !directory.changedBefore(STOPPED_BY_FENCE, START_RECORD);
  }

  void markStoppedByFence() {
    directory.write(STOPPED_BY_FENCE, "");
  }

  void forgetStop() {
    directory.delete(STOPPED_BY_FENCE);
  }
}
