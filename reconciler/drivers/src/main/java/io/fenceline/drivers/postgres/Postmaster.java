package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.ProcessTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Starts and stops the server of a data directory. */
final class Postmaster {
  private static final Duration POLL = Duration.ofMillis(5);

  /** PostgreSQL itself kills what has not obeyed an immediate stop after five seconds. */
  private static final Duration IMMEDIATE_STOP_TIMEOUT = Duration.ofSeconds(7);

  /** How long the unit's own ExecStop gets to begin the shutdown. */
  private static final Duration UNIT_STOP_TIME = Duration.ofSeconds(1);

  private final PostgresSettings settings;
  private final DataDirectory directory;
  private final PostgresPrograms programs;
  private final PermitFile permit;
  private final ServerProcesses processes;
  private final ServerUnit unit;
  private final ServerLauncher launcher;
  private volatile @Nullable ShutdownWatch shutdown;

  Postmaster(
      PostgresSettings settings,
      DataDirectory directory,
      PostgresPrograms programs,
      PermitFile permit,
      ServerUnit unit) {
    this.unit = unit;
    this.launcher = new ServerLauncher(settings, directory, programs, unit);
    this.permit = permit;
    this.settings = settings;
    this.directory = directory;
    this.programs = programs;
    this.processes = new ServerProcesses(directory);
  }

  /**
   * The running server, if there is one. Throws if it is on another port than the plan's, since the
   * plan may then mean a different database.
   */
  Optional<PidFile> running() {
    Optional<PidFile> server = PidFile.live(directory);
    String port = server.map(PidFile::port).orElse("");
    if (!port.isEmpty() && !port.equals(String.valueOf(settings.port()))) {
      throw new ConfigurationException(
          "the server of "
              + directory.path()
              + " runs on port "
              + port
              + ", and with.port is "
              + settings.port());
    }
    return server;
  }

  ServerUnit unit() {
    return unit;
  }

  /** Waits for a start that is under way, since restarting would begin its recovery again. */
  void awaitStarted(Deadline deadline) {
    if (!Deadlines.pollUntil(deadline, POLL, () -> running().filter(PidFile::starting).isEmpty())) {
      throw launcher.stillStarting();
    }
  }

  /** Whether any process of this directory remains. It is cheap enough to ask every second. */
  boolean hasProcesses() {
    return processes.any();
  }

  /** Ends every session and process. It tries a fast stop, an immediate stop, and then SIGKILL. */
  void stop(Deadline deadline) {
    if (running().isPresent() && !stop("fast", settings.fastStopTimeout(), deadline)) {
      stop("immediate", IMMEDIATE_STOP_TIMEOUT, deadline);
    }
    endRemainingProcesses(deadline);
  }

  /** As {@link #stop}, for a server whose fast stop is known to be stuck. */
  void stopImmediately(Deadline deadline) {
    if (running().isPresent()) {
      stop("immediate", IMMEDIATE_STOP_TIMEOUT, deadline);
    }
    endRemainingProcesses(deadline);
  }

  /**
   * Asks for a fast shutdown, and follows it until just before the deadline. It never escalates.
   *
   * @param farEnough whether to return now, and leave the server to exit by itself
   */
  StopResult stopCleanly(Deadline deadline, BooleanSupplier farEnough) {
    Optional<PidFile> server = running();
    if (server.isPresent()) {
      ShutdownWatch watch = shutdown;
      if (watch == null || !watch.follows(server.get().pid()) || !server.get().stopping()) {
        signal("fast", deadline);
      }
      if (watch == null || !watch.follows(server.get().pid())) {
        watch = new ShutdownWatch(directory, server.get().pid(), ShutdownWatch.STALL_LIMIT);
        shutdown = watch;
      }
      Deadline limit = Deadlines.justBefore(deadline);
      while (!Deadlines.pollUntil(
          Deadlines.cappedAt(limit, Duration.ofMillis(250)),
          POLL,
          () -> PidFile.live(directory).isEmpty() || farEnough.getAsBoolean())) {
        StopResult progress = watch.look();
        if (progress.kind() == StopResult.Kind.STUCK
            || limit.remaining().compareTo(POLL.multipliedBy(2)) <= 0) {
          return progress;
        }
      }
    }
    if (!ShutdownWatch.hasShutDown(ControlData.stateOf(directory))) {
      return new StopResult(StopResult.Kind.STUCK, "it has stopped without a shutdown checkpoint");
    }
    if (PidFile.live(directory).isEmpty()) {
      endRemainingProcesses(deadline);
    }
    return new StopResult(StopResult.Kind.STOPPED, "stopped cleanly");
  }

  private boolean stop(String mode, Duration timeout, Deadline deadline) {
    signal(mode, deadline);
    return awaitExit(Deadlines.cappedAt(Deadlines.share(deadline, 3), timeout));
  }

  /** pg_ctl fails if the server has just exited by itself, so its exit status is ignored. */
  private void signal(String mode, Deadline deadline) {
    // The unit goes first, so that systemd does not count the exit as a failure. The signal is
    // still sent, because a unit may ask only for a smart shutdown, which waits for every client.
    if (PidFile.live(directory)
        .filter(server -> !server.stopping() && unit.requestStop(server, deadline))
        .isPresent()) {
      Deadlines.pollUntil(
          Deadlines.cappedAt(Deadlines.share(deadline, 8), UNIT_STOP_TIME),
          POLL,
          () -> PidFile.live(directory).filter(server -> !server.stopping()).isEmpty());
    }
    programs
        .postgres("pg_ctl", List.of("stop", "--no-wait", "--mode=" + mode), deadline)
        .run(deadline);
  }

  private boolean awaitExit(Deadline limit) {
    return Deadlines.pollUntil(limit, POLL, () -> PidFile.live(directory).isEmpty());
  }

  /** What to throw when a server that was started has gone. */
  DeviceException exited() {
    return new DeviceException("PostgreSQL has exited; see " + launcher.whereToLook());
  }

  /** Sessions outlive a killed postmaster, and could still commit. */
  private void endRemainingProcesses(Deadline deadline) {
    // After an orderly exit, the logging collector needs a moment to write its last lines.
    Duration grace = Duration.ofMillis(directory.has("postmaster.pid") ? 0 : 200);
    if (!Deadlines.pollUntil(Deadlines.cappedAt(deadline, grace), POLL, () -> !processes.any())
        && !Deadlines.pollUntil(deadline, POLL, processes::kill)) {
      throw new DeviceException("PostgreSQL's processes do not end, even when killed");
    }
    unit.cancelRestart(deadline);
  }

  /**
   * Starts a stopped server.
   *
   * <p>A standby may have WAL past the point where the owner's timeline branches off. If it follows
   * that timeline, PostgreSQL refuses to start or, after a crash, replays the owner's WAL over
   * pages that have already changed. In both cases it is started on its own timeline, until its
   * history has been compared with the owner's.
   */
  void start(Deadline deadline) {
    start(List.of(), PidFile::ready, deadline);
  }

  /** As {@link #start}, but it does not wait for a standby to accept connections. */
  void launch(List<String> extraSettings, Deadline deadline) {
    Deadline patience = Deadline.after(Duration.ofSeconds(2));
    start(extraSettings, file -> file.ready() || patience.expired(), deadline);
  }

  private void start(List<String> extraSettings, Predicate<PidFile> isUp, Deadline deadline) {
    awaitReaped(deadline);
    StartOptions.forgetTemporary(directory);
    List<String> overrides = new ArrayList<>(extraSettings);
    Optional<ControlData> control = standbyControlData(deadline);
    control.ifPresent(
        data -> overrides.addAll(ConfigFiles.read(settings, directory).limitsToRaise(data)));
    if (control.filter(ControlData::lastRanAsPrimary).isPresent()) {
      try {
        ReplicationLink.suspendStreaming(directory);
      } catch (DeviceException diskFull) {
        overrides.addAll(List.of(StartOptions.NO_STREAMING, "restore_command="));
      }
    }
    String gateProblem = "";
    try {
      permit.grantIfGated(deadline);
    } catch (DeviceException e) {
      // Try to start anyway, and report this only if the start fails.
      gateProblem = "; " + DeviceText.messageOf(e);
    }
    boolean ownTimeline = control.filter(ControlData::crashedAsPrimary).isPresent();
    if (ownTimeline) {
      overrides.add(StartOptions.OWN_TIMELINE);
    }
    Optional<String> failure = launcher.launch(overrides, isUp, deadline);
    if (failure.isPresent() && control.isPresent() && !ownTimeline && running().isEmpty()) {
      overrides.add(StartOptions.OWN_TIMELINE);
      failure = launcher.launch(overrides, isUp, deadline);
    }
    if (failure.isPresent()) {
      throw new DeviceException("PostgreSQL did not start; " + failure.get() + gateProblem);
    }
  }

  /** Suspends streaming before a start that the driver does not make itself, such as systemd's. */
  void suspendStreamingIfFormerPrimary(Deadline deadline) {
    if (standbyControlData(deadline).filter(ControlData::lastRanAsPrimary).isPresent()) {
      ReplicationLink.suspendStreaming(directory);
    }
  }

  /**
   * Empty for a primary. Also empty for a fresh base backup, whose control file describes its
   * source.
   */
  private Optional<ControlData> standbyControlData(Deadline deadline) {
    return directory.has(DataDirectory.STANDBY_SIGNAL) && !directory.has("backup_label")
        ? Optional.of(ControlData.read(programs, deadline))
        : Optional.empty();
  }

  /**
   * Waits until a dead postmaster has been reaped. PostgreSQL takes a zombie for a running server,
   * and refuses to start.
   */
  private void awaitReaped(Deadline deadline) {
    PidFile.read(directory)
        .map(PidFile::pid)
        .ifPresent(
            pid ->
                Deadlines.pollUntil(
                    Deadlines.justBefore(deadline),
                    POLL,
                    () ->
                        !Files.exists(Path.of("/proc/" + pid))
                            || ProcessTable.find(pid).isPresent()));
  }
}
