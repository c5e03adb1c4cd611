package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.ProcessTable;
import io.fenceline.drivers.support.Subprocess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Starts and stops the server of a data directory, with pg_ctl. */
final class Postmaster {
  private static final Duration POLL = Duration.ofMillis(5);

  /** PostgreSQL itself kills what has not obeyed an immediate stop after five seconds. */
  private static final Duration IMMEDIATE_STOP_TIMEOUT = Duration.ofSeconds(7);

  private final PostgresSettings settings;
  private final DataDirectory directory;
  private final PostgresPrograms programs;
  private final PermitFile permit;
  private final ServerProcesses processes;
  private volatile @Nullable ShutdownWatch shutdown;

  Postmaster(
      PostgresSettings settings,
      DataDirectory directory,
      PostgresPrograms programs,
      PermitFile permit) {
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

  /** Waits for a start that is under way, since restarting would begin its recovery again. */
  void awaitStarted(Deadline deadline) {
    if (!Deadlines.pollUntil(deadline, POLL, () -> running().filter(PidFile::starting).isEmpty())) {
      throw stillStarting();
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
   */
  StopResult stopCleanly(Deadline deadline) {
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
      while (!awaitExit(Deadlines.cappedAt(limit, Duration.ofMillis(250)))) {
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
    endRemainingProcesses(deadline);
    return new StopResult(StopResult.Kind.STOPPED, "stopped cleanly");
  }

  private boolean stop(String mode, Duration timeout, Deadline deadline) {
    signal(mode, deadline);
    return awaitExit(Deadlines.cappedAt(Deadlines.share(deadline, 3), timeout));
  }

  /** pg_ctl fails if the server has just exited by itself, so its exit status is ignored. */
  private void signal(String mode, Deadline deadline) {
    programs
        .postgres("pg_ctl", List.of("stop", "--no-wait", "--mode=" + mode), deadline)
        .run(deadline);
  }

  private boolean awaitExit(Deadline limit) {
    return Deadlines.pollUntil(limit, POLL, () -> PidFile.live(directory).isEmpty());
  }

  /** What to throw when a server that was started has gone. */
  DeviceException exited() {
    return new DeviceException("PostgreSQL has exited; see " + settings.logFile());
  }

  /** Sessions outlive a killed postmaster, and could still commit. */
  private void endRemainingProcesses(Deadline deadline) {
    // After an orderly exit, the logging collector needs a moment to write its last lines.
    Duration grace = Duration.ofMillis(directory.has("postmaster.pid") ? 0 : 200);
    if (!Deadlines.pollUntil(Deadlines.cappedAt(deadline, grace), POLL, () -> !processes.any())
        && !Deadlines.pollUntil(deadline, POLL, processes::kill)) {
      throw new DeviceException("PostgreSQL's processes do not end, even when killed");
    }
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
    List<String> overrides = new ArrayList<>(extraSettings);
    Optional<ControlData> control = standbyControlData(deadline);
    control.ifPresent(
        data -> overrides.addAll(ConfigFiles.read(settings, directory).limitsToRaise(data)));
    if (control.filter(ControlData::lastRanAsPrimary).isPresent()) {
      try {
        ReplicationLink.suspendStreaming(directory);
      } catch (DeviceException diskFull) {
        overrides.add(StartOptions.NO_STREAMING);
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
    Subprocess.Result result = runPgCtl(overrides, isUp, deadline);
    if (result.exit() != 0 && control.isPresent() && !ownTimeline && running().isEmpty()) {
      overrides.add(StartOptions.OWN_TIMELINE);
      result = runPgCtl(overrides, isUp, deadline);
    }
    if (result.exit() != 0) {
      throw new DeviceException(
          "PostgreSQL did not start; see "
              + settings.logFile()
              + " ("
              + result.summary()
              + ")"
              + gateProblem);
    }
  }

  /** Restarts a standby if it was started with a setting that keeps it from following another. */
  void restartIfStartedWithOverrides(Deadline deadline) {
    if (StartOptions.hadOverrides(directory)) {
      stop(deadline);
      start(deadline);
    }
  }

  /** For a stopped server: whether {@link #start} would keep it on its own timeline. */
  boolean needsOwnTimeline(Deadline deadline) {
    return standbyControlData(deadline).filter(ControlData::crashedAsPrimary).isPresent();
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

  /** pg_ctl gives the server a session of its own and the log file as its output. */
  private Subprocess.Result runPgCtl(
      List<String> overrides, Predicate<PidFile> isUp, Deadline deadline) {
    List<String> arguments =
        List.of(
            "start",
            "--wait",
            "--silent",
            "--timeout=" + (deadline.remaining().toSeconds() + 1),
            "--log=" + settings.logFile(),
            "--options=" + StartOptions.of(settings, directory, overrides));
    try {
      // pg_ctl also waits until the server is ready, but it looks only every 100 ms.
      return programs
          .postgres("pg_ctl", arguments, deadline)
          .startsDaemon(() -> PidFile.live(directory).filter(isUp).isPresent())
          .run(deadline);
    } catch (NoAnswerException e) {
      throw PidFile.live(directory).isPresent() ? stillStarting() : e;
    }
  }

  private NoAnswerException stillStarting() {
    return new NoAnswerException("PostgreSQL is still starting; see " + settings.logFile());
  }
}
