package io.fenceline.drivers.postgres;

import static io.fenceline.driver.WorkloadProblem.Kind.CANNOT_RESTART;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Subprocess;
import io.fenceline.drivers.support.Systemctl;
import io.fenceline.drivers.support.Systemctl.SystemdUnit;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * The systemd service that runs a server, if one does. {@link Postmaster} stops and starts the
 * server through it, so that the unit's environment, limits and log apply, and {@code systemctl}
 * keeps working.
 *
 * <p>The unit is the one in {@code with.unit}, or the one whose main process the server last was,
 * or else the Debian cluster's. A fence never depends on systemd: {@link Postmaster} signals the
 * server itself as well.
 */
final class ServerUnit {
  private static final Systemctl SYSTEMCTL = Systemctl.onPath();

  /** A systemd that does not answer may delay a check or a fence by this much. */
  private static final Duration QUESTION_TIMEOUT = Duration.ofSeconds(2);

  private static final Duration POLL = Duration.ofMillis(5);
  private static final Duration UNIT_POLL = Duration.ofMillis(250);

  /**
   * A plain stop would also stop every unit that requires this one, such as the application, and
   * the start would not bring those back.
   */
  private static final String STOP = "stop --job-mode=ignore-dependencies";

  private final PostgresSettings settings;
  private final DataDirectory directory;
  private final PostgresPrograms programs;
  private final LastStartFile lastStart;
  private long recordedPid;

  ServerUnit(
      PostgresSettings settings, DataDirectory directory, PostgresPrograms programs, Host host) {
    this.programs = programs;
    this.settings = settings;
    this.directory = directory;
    this.lastStart = new LastStartFile(host, directory);
  }

  LastStart lastStart() {
    return lastStart.read();
  }

  /** Records how a running server was started. This costs nothing after the first time. */
  synchronized void record(PidFile server, Deadline deadline) {
    if (server.pid() == recordedPid) {
      return;
    }
    LastStart now = LastStart.of(server.pid());
    if (PidFile.live(directory).filter(live -> live.pid() == server.pid()).isEmpty()) {
      return;
    }
    LastStart before = lastStart.read();
    String service = now.unit();
    boolean settled = true;
    if (service == null || !systemdRuns()) {
      now = now.inUnit(null, false);
    } else if (LastStart.serviceOf(ProcessHandle.current().pid()).equals(Optional.of(service))) {
      // The driver had to start it outside its unit, and the next start returns it there.
      now = now.inUnit(before.unit(), before.isMainProcess());
    } else if (service.equals(before.unit()) && before.isMainProcess()) {
      now = now.inUnit(service, true);
    } else {
      Optional<SystemdUnit> unit = tryShow(service, deadline);
      // A forking unit has no main process until its start has ended.
      settled = unit.filter(shown -> !shown.get("ActiveState").equals("activating")).isPresent();
      now = now.inUnit(service, unit.filter(shown -> shown.mainPid() == server.pid()).isPresent());
    }
    lastStart.write(now);
    recordedPid = settled ? server.pid() : 0;
  }

  /** Empty if no unit runs this server. */
  Optional<String> name() {
    LastStart last = lastStart.read();
    return systemdRuns()
        ? settings
            .unit()
            .or(() -> Optional.ofNullable(last.unit()).filter(unit -> last.isMainProcess()))
            .or(this::debianUnit)
        : Optional.empty();
  }

  /**
   * Asks systemd to stop a server that runs in its unit, and returns whether it has agreed to.
   *
   * <p>systemd ends a unit that is still starting by sending SIGTERM to all its processes, which is
   * not a clean stop. Debian's unit is starting for two seconds after the server is up.
   */
  boolean requestStop(PidFile server, Deadline deadline) {
    record(server, deadline);
    return name()
        .filter(LastStart.serviceOf(server.pid()).orElse("")::equals)
        .flatMap(name -> tryShow(name, deadline))
        .filter(unit -> unit.get("ActiveState").equals("active"))
        .map(unit -> tryStop(unit.name(), deadline))
        .orElse(false);
  }

  /** For a server that has no process left: keeps the unit's {@code Restart=} from starting it. */
  void cancelRestart(Deadline deadline) {
    name().filter(this::isKnownToRunIt).ifPresent(name -> tryStop(name, deadline));
  }

  /**
   * The unit through which to start a stopped server, once it has finished stopping. Its {@code
   * ExecStop} runs even after the server has exited, and would otherwise stop the new one.
   */
  Optional<String> readyToStart(Deadline deadline) {
    String name = name().orElse(null);
    if (name == null) {
      return Optional.empty();
    }
    SystemdUnit unit = SystemdUnit.show(name, SYSTEMCTL, deadline);
    Optional<WorkloadProblem> obstacle = obstacle(unit, deadline);
    if (obstacle.isPresent()) {
      throw new DeviceException(obstacle.get().describe());
    } else if (!unit.get("LoadState").equals("loaded")) {
      return Optional.empty();
    }
    if (isKnownToRunIt(name) && !unit.isDown()) {
      SYSTEMCTL.run(STOP, List.of(name), deadline);
    }
    // This also clears the count of starts, of which systemd allows five in ten seconds.
    if (Systemctl.isDenied(SYSTEMCTL.run("reset-failed", List.of(name), deadline))) {
      Deadlines.pollUntil(
          Deadlines.share(deadline, 3),
          POLL,
          () -> SystemdUnit.show(name, SYSTEMCTL, deadline).isDown());
      return Optional.empty();
    }
    return Optional.of(name);
  }

  /** Why the server could not be started through its unit, if it stopped now. */
  Optional<WorkloadProblem> obstacle(Deadline deadline) {
    PidFile.live(directory).ifPresent(server -> record(server, deadline));
    return name()
        .flatMap(name -> tryShow(name, deadline))
        .flatMap(unit -> obstacle(unit, deadline));
  }

  /** A unit that the driver merely guessed, and that is missing or masked, is not used at all. */
  private Optional<WorkloadProblem> obstacle(SystemdUnit unit, Deadline deadline) {
    String name = unit.name();
    if (unit.isMasked() && (settings.unit().isPresent() || name.equals(lastStart().unit()))) {
      return Optional.of(
          new WorkloadProblem(
              CANNOT_RESTART, name + " is masked", "run: systemctl unmask " + name));
    }
    return settings
        .unit()
        .flatMap(named -> whyItIsTheWrongUnit(unit, deadline))
        .map(cause -> new WorkloadProblem(CANNOT_RESTART, cause, "correct with.unit"));
  }

  /**
   * Throws if the plan names a unit that would not bring a running server back. The check then
   * reads as misconfigured, so a commit with such a name does not take effect at the owner.
   */
  void requirePlanNamesItsUnit(PidFile server, Deadline deadline) {
    Optional<String> wrong =
        settings
            .unit()
            .filter(
                name ->
                    systemdRuns() && !LastStart.serviceOf(server.pid()).equals(Optional.of(name)))
            .flatMap(name -> tryShow(name, deadline))
            .flatMap(unit -> whyItIsTheWrongUnit(unit, deadline));
    if (wrong.isPresent()) {
      throw new ConfigurationException(wrong.get() + ": correct with.unit");
    }
  }

  /** A commit must not be able to make root start any service that it likes. */
  private Optional<String> whyItIsTheWrongUnit(SystemdUnit unit, Deadline deadline) {
    String name = unit.name();
    LastStart last = lastStart();
    if (!unit.get("LoadState").equals("loaded") && !unit.isMasked()) {
      return Optional.of("there is no usable unit " + name);
    } else if (isKnownToRunIt(name)) {
      return Optional.empty();
    } else if (last.isMainProcess() && PidFile.live(directory).isPresent()) {
      return Optional.of("the server runs in " + last.unit() + ", and not in " + name);
    } else if (unit.get("ActiveState").equals("active")) {
      return Optional.of(
          name + " is active, but the server of " + directory.path() + " is not running in it");
    }
    return unit.get("User").equals(programs.ownerName(deadline))
        ? Optional.empty()
        : Optional.of(
            name + " does not run as PostgreSQL's user, and the server has not been seen in it");
  }

  /**
   * Starts the unit, and waits until the server is up.
   *
   * @return false if the server has exited, or did not start
   */
  boolean start(String name, BooleanSupplier isUp, Deadline deadline) {
    Subprocess.Result asked = SYSTEMCTL.run("start --no-block", List.of(name), deadline);
    // A unit that systemd had not loaded cannot be reset, so a refusal may first show here.
    if (Systemctl.isDenied(asked)) {
      throw new NotPermitted();
    }
    asked.orThrow();
    Deadline limit = Deadlines.justBefore(deadline);
    while (!Deadlines.pollUntil(Deadlines.cappedAt(limit, UNIT_POLL), POLL, isUp)) {
      SystemdUnit unit = SystemdUnit.show(name, SYSTEMCTL, deadline);
      if (!unit.isStarting() && PidFile.live(directory).isEmpty() && !isLaunching(unit)) {
        return false;
      }
      if (limit.remaining().compareTo(UNIT_POLL) < 0) {
        throw new NoAnswerException("PostgreSQL is still starting; see systemctl status " + name);
      }
    }
    return true;
  }

  /** A unit of {@code Type=simple} is active as soon as its process exists. */
  private static boolean isLaunching(SystemdUnit unit) {
    return unit.get("ActiveState").equals("active") && unit.mainPid() != 0;
  }

  /** The node is not root, and polkit does not let it manage the unit. */
  static final class NotPermitted extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /** For the doctor. */
  Optional<WorkloadProblem> problem(PidFile server, String restartCommand, Deadline deadline) {
    record(server, deadline);
    String actual = LastStart.serviceOf(server.pid()).orElse("");
    return name()
        .filter(name -> !name.equals(actual))
        .map(name -> SystemdUnit.show(name, SYSTEMCTL, deadline))
        .filter(unit -> unit.get("LoadState").equals("loaded"))
        .map(
            unit ->
                new WorkloadProblem(
                    WorkloadProblem.Kind.OUTSIDE_SERVICE,
                    "PostgreSQL runs outside %s, so systemctl does not stop or restart it"
                        .formatted(unit.name()),
                    "with the node running as root, run: " + restartCommand));
  }

  /**
   * A unit that only the plan names may be a mistake, so it is never stopped on that word alone.
   */
  private boolean isKnownToRunIt(String name) {
    return name.equals(lastStart().unit()) || debianUnit().equals(Optional.of(name));
  }

  /** A copy of a Debian cluster names the same configuration, but that unit runs the original. */
  private Optional<String> debianUnit() {
    try {
      return Optional.of(PostgresqlConf.of(settings, directory))
          .filter(config -> config.debianUnit().isPresent() && config.namesItsDirectory())
          .flatMap(PostgresqlConf::debianUnit);
    } catch (DeviceException noConfiguration) {
      return Optional.empty();
    }
  }

  private static boolean tryStop(String name, Deadline deadline) {
    try {
      return SYSTEMCTL.run(STOP + " --no-block", List.of(name), brief(deadline)).exit() == 0;
    } catch (DeviceException noAnswer) {
      return false;
    }
  }

  private static Optional<SystemdUnit> tryShow(String name, Deadline deadline) {
    try {
      return Optional.of(SystemdUnit.show(name, SYSTEMCTL, brief(deadline)));
    } catch (DeviceException noAnswer) {
      return Optional.empty();
    }
  }

  private static Deadline brief(Deadline deadline) {
    return Deadlines.cappedAt(Deadlines.share(deadline, 8), QUESTION_TIMEOUT);
  }

  static boolean systemdRuns() {
    return Files.isDirectory(Path.of("/run/systemd/system"));
  }

  /** Whether the host is shutting down. */
  static boolean hostIsStopping(Deadline deadline) {
    return systemdRuns()
        && SYSTEMCTL.run("is-system-running", List.of(), deadline).out().strip().equals("stopping");
  }
}
