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

/** Starts and stops the server of a data directory, with pg_ctl. */
final class Postmaster {
  private static final Duration POLL = Duration.ofMillis(5);

  /** PostgreSQL itself kills what has not obeyed an immediate stop after five seconds. */
  private static final Duration IMMEDIATE_STOP_TIMEOUT = Duration.ofSeconds(7);

  private final PostgresSettings settings;
  private final DataDirectory directory;
  private final PostgresPrograms programs;
  private final PermitFile permit;

  Postmaster(
      PostgresSettings settings,
      DataDirectory directory,
      PostgresPrograms programs,
      PermitFile permit) {
    this.permit = permit;
    this.settings = settings;
    this.directory = directory;
    this.programs = programs;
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

  /** Ends every session and process. It tries a fast stop, an immediate stop, and then SIGKILL. */
  void stop(Deadline deadline) {
    if (running().isPresent() && !stop("fast", settings.fastStopTimeout(), deadline)) {
      stop("immediate", IMMEDIATE_STOP_TIMEOUT, deadline);
    }
    // Sessions outlive a killed postmaster, and could still commit.
    if (!Deadlines.pollUntil(deadline, POLL, this::killProcesses)) {
      throw new DeviceException("PostgreSQL's processes do not end, even when killed");
    }
  }

  private boolean stop(String mode, Duration timeout, Deadline deadline) {
    // pg_ctl fails if the server has just exited by itself, so only the wait below decides.
    programs
        .postgres("pg_ctl", List.of("stop", "--no-wait", "--mode=" + mode), deadline)
        .run(deadline);
    Deadline limit = Deadlines.cappedAt(Deadlines.share(deadline, 3), timeout);
    return Deadlines.pollUntil(limit, POLL, () -> PidFile.live(directory).isEmpty());
  }

  boolean hasProcesses() {
    return !processes().isEmpty();
  }

  private List<ProcessHandle> processes() {
    return ProcessHandle.allProcesses()
        .filter(process -> PidFile.serves(process.pid(), directory))
        .toList();
  }

  /** What to throw when a server that was started has gone. */
  DeviceException exited() {
    return new DeviceException("PostgreSQL has exited; see " + settings.logFile());
  }

  private boolean killProcesses() {
    List<ProcessHandle> left = processes();
    left.forEach(ProcessHandle::destroyForcibly);
    return left.isEmpty();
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
