package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Reading;
import io.fenceline.drivers.support.Deadlines;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * Reads and changes whether a server is a primary or a standby. This is the check, the fence and
 * the unfence of {@link PostgresDevice}.
 */
final class ServerRole {
  private static final Duration POLL = Duration.ofMillis(5);

  /**
   * Limits a check. The target's own time-out must allow for crash recovery, which is far too long
   * to wait for a frozen server.
   */
  private static final Duration CHECK_TIMEOUT = Duration.ofSeconds(10);

  private final PostgresInstance instance;
  private final DataDirectory directory;
  private final Postmaster postmaster;
  private final LocalServer server;
  private final PostgresStartGate gate;

  ServerRole(PostgresInstance instance, PostgresStartGate gate) {
    this.gate = gate;
    this.instance = instance;
    this.directory = instance.directory();
    this.postmaster = instance.postmaster();
    this.server = instance.server();
  }

  Reading read(Deadline callDeadline) {
    Deadline deadline = Deadlines.cappedAt(callDeadline, CHECK_TIMEOUT);
    if (directory.read(DataDirectory.PG_VERSION).isEmpty()
        && !PortListeners.any(instance.settings(), deadline)) {
      return new EmptyDataDir(instance.settings()).read();
    }
    // Throws if the directory holds no cluster. Something listens on the port, so that is a wrong
    // setting and not an outage.
    directory.version();
    if (postmaster.running().isEmpty() && directory.rewriteMarker().isPresent()) {
      return Reading.fenced(
          true,
          "sealed for a rewind or rebuild, and cannot start until fenceline standby finishes that");
    }
    if (postmaster.running().isEmpty() && isWaitingForPermit()) {
      instance.requireProcessVisible(deadline);
      String detail = "PostgreSQL is stopped, and is waiting for the node's permit to start";
      return directory.has(DataDirectory.STANDBY_SIGNAL)
          ? Reading.noAnswer(detail)
          : Reading.stoppedPrimary(detail);
    }
    if (postmaster.running().filter(file -> file.starting() || file.stopping()).isPresent()) {
      // Do not connect: the server would refuse, and log each refusal.
      server.disconnect();
      return Reading.unknown("PostgreSQL is starting up or shutting down");
    }
    ServerState state = server.stateOrExplainSilence(deadline, callDeadline);
    if (!state.inRecovery()) {
      return Reading.notFenced("running as a primary");
    }
    if (state.promotesItself()) {
      return Reading.unknown(
          "in recovery, but it will promote itself at its recovery target: remove the recovery_target settings, and restart it");
    }
    // Read the marker before standby.signal. A promotion deletes the signal first and the marker
    // last, so this order cannot miss one.
    if (directory.isPromoting()) {
      return Reading.unknown("in recovery, but a promotion has been asked for");
    }
    return directory.has(DataDirectory.STANDBY_SIGNAL)
        ? Reading.fenced(true, "running as a standby")
        : Reading.unknown("in recovery without standby.signal, so it may become a primary");
  }

  private boolean isWaitingForPermit() {
    try {
      return instance.permit().includedPermits().stream()
          .anyMatch(file -> !Files.exists(Path.of(file)));
    } catch (DeviceException unreadable) {
      // The configuration cannot be read. The caller goes on to report a stopped server.
      return false;
    }
  }

  /** Leaves the server running as a standby. */
  String makeStandby(Call call) {
    Deadline deadline = call.deadline();
    instance.requireNoRewriteInProgress();
    instance.requireProcessVisible(deadline);
    if (isStandby(deadline)) {
      gate.recordFence(call, () -> {});
      return "already a standby";
    }
    // Write standby.signal before the stop, so that whoever starts the server next starts a
    // standby.
    gate.recordFence(call, () -> directory.write(DataDirectory.STANDBY_SIGNAL, ""));
    postmaster.stop(deadline);
    // A promotion that finished during the stop has deleted the signal.
    if (!directory.has(DataDirectory.STANDBY_SIGNAL)) {
      directory.write(DataDirectory.STANDBY_SIGNAL, "");
    }
    directory.delete("promote");
    directory.delete(DataDirectory.PROMOTING_MARKER);
    postmaster.start(deadline);
    return "restarted as a standby";
  }

  /** Leaves the server running as a primary. */
  String makePrimary(Call call) {
    Deadline deadline = call.deadline();
    gate.requireNoLaterFence(call);
    instance.requireNoRewriteInProgress();
    instance.requireProcessVisible(deadline);
    String remark = gate.installForPromotion(deadline);
    boolean started = ensureRunning(deadline);
    boolean promote = server.state(deadline).inRecovery();
    if (promote) {
      directory.write(DataDirectory.PROMOTING_MARKER, "");
      server.value("select case when pg_is_in_recovery() then pg_promote(false) end", deadline);
      if (!Deadlines.pollUntil(
          Deadlines.justBefore(deadline), POLL, () -> !server.state(deadline).inRecovery())) {
        throw new DeviceException(
            "the promotion has been asked for, and PostgreSQL is still replaying WAL");
      }
    }
    // An interrupted fence may have left standby.signal under a running primary.
    directory.delete(DataDirectory.STANDBY_SIGNAL);
    directory.delete(DataDirectory.PROMOTING_MARKER);
    return (promote ? "promoted" : started ? "started as a primary" : "already a primary") + remark;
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

  /**
   * Whether it runs as a standby. This uses no SQL, or a standby that had no free connection would
   * be restarted for nothing.
   */
  boolean isStandby(Deadline deadline) {
    if (!directory.has(DataDirectory.STANDBY_SIGNAL) || directory.isPromoting()) {
      return false;
    }
    postmaster.awaitStarted(deadline);
    return postmaster.running().filter(file -> !file.stopping()).isPresent()
        && ControlData.read(instance.programs(), deadline).inArchiveRecovery();
  }
}
