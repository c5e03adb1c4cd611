package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.NoAnswerException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Starts a fenced server as a standby. It never makes a standby of a server that is not one. */
final class StandbyStarter {
  private static final Duration POLL = Duration.ofMillis(5);

  /** How long a server in standby mode gets to accept connections. Some never do. */
  private static final Duration OPENING_TIME = Duration.ofSeconds(3);

  private final PostgresInstance instance;
  private final DataDirectory directory;
  private final Postmaster postmaster;
  private final StandbyProof proof;

  StandbyStarter(PostgresInstance instance) {
    this.instance = instance;
    this.directory = instance.directory();
    this.postmaster = instance.postmaster();
    this.proof = new StandbyProof(instance);
  }

  /** Leaves it running as a standby, which may not accept connections. */
  String start(Deadline deadline) {
    boolean started = launchIfStopped(List.of(), deadline);
    boolean open = awaitOpening(deadline);
    return (started ? "started as a standby" : "already running as a standby")
        + (open ? "" : ", and does not accept connections yet");
  }

  /** Leaves it running as a standby that another can stream from. */
  String startAsSource(Deadline deadline) {
    boolean started = launchIfStopped(List.of(), deadline);
    if (awaitOpening(deadline)) {
      return started ? "started as a standby" : "already running as a standby";
    }
    // Only a former primary may add to its WAL, and it has not streamed since it was one.
    boolean recover = ReplicationLink.isStreamingSuspended(directory);
    boolean closed = postmaster.running().filter(PidFile::refusesQueries).isPresent();
    if (recover || closed) {
      proof.markStoppedByFence();
      postmaster.stop(deadline);
      if (!closed) {
        OfflineRecovery.run(instance, deadline);
      }
      launchIfStopped(closed ? List.of("hot_standby=on") : List.of(), deadline);
    }
    if (!Deadlines.pollUntil(Deadlines.justBefore(deadline), POLL, this::isOpen)) {
      throw new DeviceException(
          "it runs as a standby, but accepts no connections; its log says why");
    }
    return recover && !closed
        ? "started as a standby, after crash recovery in single-user mode"
        : "started as a standby";
  }

  /** Stops a standby, and returns once its new process exists. */
  void restart(List<String> settings, Deadline deadline) {
    postmaster.stop(deadline);
    postmaster.launch(settings, deadline);
  }

  private boolean launchIfStopped(List<String> settings, Deadline deadline) {
    instance.requireNoRewriteInProgress();
    OfflineRecovery.finish(instance, deadline);
    if (proof.isExiting()) {
      StopResult stop = postmaster.stopCleanly(Deadlines.share(deadline, 2), () -> false);
      if (stop.kind() == StopResult.Kind.IN_PROGRESS) {
        throw new NoAnswerException(stop.detail());
      }
      postmaster.stopImmediately(deadline);
    }
    Optional<PidFile> running = postmaster.running();
    if (running.isPresent() ? !proof.runsAsStandby() : !proof.startsAsStandby()) {
      throw new DeviceException("it is not fenced, so it is not started as a standby");
    }
    if (running.filter(file -> !file.stopping()).isPresent()) {
      return false;
    }
    instance.requireProcessVisible(deadline);
    boolean fenceStoppedIt = proof.wasStoppedByFence();
    try {
      restart(settings, deadline);
      awaitOpening(deadline);
    } catch (DeviceException e) {
      if (fenceStoppedIt) {
        // The failed start has outdated the mark, and the node must try again.
        proof.markStoppedByFence();
      }
      throw e;
    }
    proof.forgetStop();
    return true;
  }

  /**
   * Waits for crash recovery, and then a short time for the server to accept connections. Throws if
   * it exits.
   */
  private boolean awaitOpening(Deadline deadline) {
    Deadline limit = Deadlines.justBefore(deadline);
    if (!Deadlines.pollUntil(
        limit,
        POLL,
        () -> isOpen() || ControlData.stateOf(directory) == ControlData.State.ARCHIVE_RECOVERY)) {
      throw new NoAnswerException("PostgreSQL is still in crash recovery");
    }
    return Deadlines.pollUntil(Deadlines.cappedAt(limit, OPENING_TIME), POLL, this::isOpen);
  }

  private boolean isOpen() {
    return postmaster.running().orElseThrow(postmaster::exited).ready();
  }
}
