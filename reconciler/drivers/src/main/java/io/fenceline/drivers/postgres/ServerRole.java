package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Reading;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.NoAnswerException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Reads and changes whether a server is a primary or a standby. This is the check, the fence and
 * the unfence of {@link PostgresDevice}.
 */
final class ServerRole {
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
  private final StandbyProof proof;

  ServerRole(PostgresInstance instance, PostgresStartGate gate) {
    this.gate = gate;
    this.proof = new StandbyProof(instance);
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
    if (proof.isExiting()) {
      return Reading.stoppedByFence("shut down by a fence, and can only start as a standby");
    }
    PidFile process = postmaster.running().orElse(null);
    if (process != null && !process.starting()) {
      postmaster.unit().record(process, deadline);
      postmaster.unit().requirePlanNamesItsUnit(process, deadline);
    }
    if (process == null) {
      Optional<Reading> stopped = proof.readStopped(deadline);
      if (stopped.isPresent()) {
        server.disconnect();
        return stopped.get();
      } else if (isWaitingForPermit()) {
        instance.requireProcessVisible(deadline);
        String detail = "PostgreSQL is stopped, and is waiting for the node's permit to start";
        return directory.has(DataDirectory.STANDBY_SIGNAL)
            ? Reading.noAnswer(detail)
            : Reading.stoppedPrimary(detail);
      }
    } else if (!process.ready() || (process.frozen() && proof.runsAsStandby())) {
      // Do not connect: the server would refuse, and log each refusal.
      server.disconnect();
      return proof.runsAsStandby()
          ? Reading.fenced(true, "a standby that does not accept connections")
          : Reading.unknown("PostgreSQL is starting up or shutting down");
    }
    try {
      return read(server.stateOrExplainSilence(deadline, callDeadline));
    } catch (DeviceException e) {
      // A wrong address or login is still reported, because nothing else would show it.
      if ((e instanceof NoAnswerException || hasNoFreeConnection(e)) && proof.runsAsStandby()) {
        return Reading.fenced(true, "a standby that does not accept connections");
      }
      if (hasNoFreeConnection(e)
          && process != null
          && ControlData.stateOf(directory) == ControlData.State.PRODUCTION) {
        return Reading.notFenced("running as a primary, with no free connection");
      }
      throw e;
    }
  }

  static boolean hasNoFreeConnection(DeviceException failure) {
    return DeviceText.messageOf(failure)
        .matches("(?s).*(too many clients|connection slots|exceeds \"?max_wal_senders).*");
  }

  private Reading read(ServerState state) {
    if (!state.inRecovery()) {
      return Reading.notFenced("running as a primary");
    }
    if (state.promotesItself()) {
      return Reading.unknown("in recovery, but " + ConfigFiles.PROMOTES_AT_TARGET);
    }
    Optional<Path> trigger = ConfigFiles.presentTriggerFile(directory, state.triggerFile());
    if (trigger.isPresent()) {
      return Reading.unknown("in recovery, but " + ConfigFiles.PROMOTES_BY_FILE + trigger.get());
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

  /** Leaves a server that can only be a standby. One that was not running as one is stopped. */
  String makeStandby(Call call) {
    return makeStandby(call, postmaster::stop);
  }

  /**
   * @param stop ends every process of the server, leaves it {@link StandbyProof#isExiting}, or
   *     throws
   */
  String makeStandby(Call call, Consumer<Deadline> stop) {
    Deadline deadline = call.deadline();
    instance.requireNoRewriteInProgress();
    instance.requireProcessVisible(deadline);
    OfflineRecovery.finish(instance, deadline);
    if (isStandby()) {
      gate.recordFence(call, () -> {});
      return "already a standby";
    }
    boolean stoppedStandby =
        postmaster.running().isEmpty()
            && directory.has(DataDirectory.STANDBY_SIGNAL)
            && !directory.isPromoting()
            && ControlData.stateOf(directory).isOfStandby();
    // Write standby.signal before the stop, so that whoever starts the server next starts a
    // standby. On a disk that is full or read-only, the primary must be stopped all the same.
    try {
      gate.recordFence(call, () -> markAsStandby(stoppedStandby));
    } catch (ConfigurationException notPermitted) {
      throw notPermitted;
    } catch (DeviceException triedAgainBelow) {
      // The stop deletes postmaster.pid and temporary files, which may make room.
    }
    stop.accept(deadline);
    directory.delete("promote");
    directory.delete(DataDirectory.PROMOTING_MARKER);
    // A promotion that finished during the stop has deleted the signal.
    if (!directory.has(DataDirectory.STANDBY_SIGNAL)) {
      markAsStandby(stoppedStandby);
    }
    preventSelfPromotion(deadline);
    return stoppedStandby ? "already a standby, and stopped" : "stopped, and made a standby";
  }

  private void markAsStandby(boolean wasStoppedStandby) {
    if (!wasStoppedStandby) {
      directory.write(DataDirectory.STANDBY_SIGNAL, "");
      try {
        proof.markStoppedByFence();
      } catch (DeviceException diskFull) {
        // The fence holds. The status reports a stopped standby, which is left to the operator.
      }
    }
  }

  /** A primary ignores what is left from its own restore or promotion. A standby would obey it. */
  private void preventSelfPromotion(Deadline deadline) {
    ConfigFiles config = ConfigFiles.read(instance);
    config.clearRecoveryTargets();
    config
        .presentTriggerFile()
        .ifPresent(file -> instance.programs().runFileTool(deadline, "rm", "--", file.toString()));
  }

  /** Starts a fenced server, and does nothing if it runs. It may not accept connections yet. */
  String startStandby(Deadline deadline) {
    return new StandbyStarter(instance).start(deadline);
  }

  /**
   * Leaves the server running as a primary.
   *
   * @param configure runs once the server has its permit, and before it can take a write
   */
  String makePrimary(Call call, Runnable configure) {
    Deadline deadline = call.deadline();
    gate.requireNoLaterFence(call);
    instance.requireNoRewriteInProgress();
    instance.requireProcessVisible(deadline);
    String remark = gate.installForPromotion(deadline);
    configure.run();
    return new ServerPromotion(instance, deadline).run() + remark;
  }

  /** Whether it runs as a standby. One whose configuration cannot be read does not count. */
  boolean isStandby() {
    // This throws if the plan has the wrong port, and then the server must not be touched.
    if (postmaster.running().isEmpty()) {
      return false;
    }
    try {
      return proof.runsAsStandby();
    } catch (DeviceException unreadable) {
      return false;
    }
  }
}
