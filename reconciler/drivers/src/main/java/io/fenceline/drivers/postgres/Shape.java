package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Reading;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Waiting;
import java.time.Duration;

/** Reads and changes whether a server is a primary or a standby. */
final class Shape {
  private static final Duration POLL = Duration.ofMillis(5);

  private final Instance instance;
  private final DataDirectory directory;
  private final Postmaster postmaster;
  private final LocalServer server;

  Shape(Instance instance) {
    this.instance = instance;
    this.directory = instance.directory();
    this.postmaster = instance.postmaster();
    this.server = instance.server();
  }

  Reading read(Deadline deadline) {
    if (postmaster.running().isEmpty() && directory.seal().isPresent()) {
      return Reading.fenced(
          true,
          "sealed for a rewind or rebuild, and cannot start until fenceline standby finishes that");
    }
    ServerState state = server.state(deadline);
    if (!state.inRecovery()) {
      return Reading.notFenced("running as a primary");
    }
    if (state.promotesItself()) {
      return Reading.unknown(
          "in recovery, but it will promote itself at its recovery target: remove the recovery_target settings, and restart it");
    }
    // In this order: a promotion deletes the signal before its marker goes.
    if (directory.has(DataDirectory.PROMOTING) || directory.has("promote")) {
      return Reading.unknown("in recovery, but a promotion has been asked for");
    }
    return directory.has(DataDirectory.STANDBY_SIGNAL)
        ? Reading.fenced(true, "running as a standby")
        : Reading.unknown("in recovery without standby.signal, so it may become a primary");
  }

  /** Leaves the server running as a standby. */
  String makeStandby(Deadline deadline) {
    instance.requireUnsealed();
    requireVisible(deadline);
    if (isStandby(deadline)) {
      return "already a standby";
    }
    // First, so that whoever starts the server next starts a standby.
    directory.write(DataDirectory.STANDBY_SIGNAL, "");
    postmaster.stop(deadline);
    // A promotion that finished during the stop has deleted the signal.
    if (!directory.has(DataDirectory.STANDBY_SIGNAL)) {
      directory.write(DataDirectory.STANDBY_SIGNAL, "");
    }
    directory.delete("promote");
    directory.delete(DataDirectory.PROMOTING);
    postmaster.start(deadline);
    return "restarted as a standby";
  }

  /** Leaves the server running as a primary. */
  String makePrimary(Deadline deadline) {
    instance.requireUnsealed();
    requireVisible(deadline);
    boolean started = ensureRunning(deadline);
    boolean promote = server.state(deadline).inRecovery();
    if (promote) {
      directory.write(DataDirectory.PROMOTING, "");
      server
          .psql(deadline)
          .ask(deadline, "select case when pg_is_in_recovery() then pg_promote(false) end");
      if (!Waiting.until(
          Waiting.shortOf(deadline), POLL, () -> !server.state(deadline).inRecovery())) {
        throw new DeviceException(
            "the promotion has been asked for, and PostgreSQL is still replaying WAL");
      }
    }
    // A fence that was cut short may have left its signal under a running primary.
    directory.delete(DataDirectory.STANDBY_SIGNAL);
    directory.delete(DataDirectory.PROMOTING);
    return promote ? "promoted" : started ? "started as a primary" : "already a primary";
  }

  private boolean ensureRunning(Deadline deadline) {
    postmaster.awaitStarted(deadline);
    if (postmaster.running().filter(file -> !file.stopping()).isPresent()) {
      return false;
    }
    postmaster.stop(deadline);
    postmaster.start(deadline);
    return true;
  }

  /** Judged without SQL, so that a standby with no free connection is not restarted for it. */
  private boolean isStandby(Deadline deadline) {
    if (!directory.has(DataDirectory.STANDBY_SIGNAL)
        || directory.has(DataDirectory.PROMOTING)
        || directory.has("promote")) {
      return false;
    }
    postmaster.awaitStarted(deadline);
    return postmaster.running().filter(file -> !file.stopping()).isPresent()
        && ControlData.read(instance.programs(), deadline).inArchiveRecovery();
  }

  /** A server in another container looks crashed from here, and must not get a twin. */
  private void requireVisible(Deadline deadline) {
    if (postmaster.running().isPresent() || PidFile.read(directory).isEmpty()) {
      return;
    }
    try {
      server.state(deadline);
    } catch (NoAnswerException crashed) {
      return;
    }
    if (postmaster.running().isEmpty()) {
      throw new DeviceException(
          "the server of "
              + directory.path()
              + " answers, but its process is hidden from the node: run both in one PID namespace");
    }
  }
}
