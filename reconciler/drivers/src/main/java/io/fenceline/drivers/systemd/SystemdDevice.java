package io.fenceline.drivers.systemd;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.driver.StartGate;
import io.fenceline.driver.Transience;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.HostFiles;
import io.fenceline.drivers.support.Subprocess;
import io.fenceline.drivers.support.Systemctl;
import io.fenceline.drivers.support.Systemctl.SystemdUnit;
import io.fenceline.drivers.support.TimeSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Fences a service by stopping and masking it, together with the sockets and timers that trigger
 * it.
 */
final class SystemdDevice implements StartGate {
  private static final int DEFAULT_STOP_SECONDS = 5;
  private static final Duration POLL = Duration.ofMillis(50);

  private final String name;
  private final List<String> triggers;
  private final Duration stopTimeout;
  private final Systemctl systemctl;
  private final ControlGroups groups;
  private final Path masks;
  private final FenceDropIn fenceDropIn;
  private final SystemdGateFiles files;
  private final SystemdStartGate gate;

  SystemdDevice(String name, Settings settings, Systemctl systemctl, Path root) {
    this.name = name;
    this.triggers = settings.texts("triggers");
    this.stopTimeout = TimeSettings.duration(settings, "stop_seconds", DEFAULT_STOP_SECONDS);
    this.systemctl = systemctl;
    this.groups = new ControlGroups(root);
    this.masks = root.resolve("etc/systemd/system");
    this.fenceDropIn = new FenceDropIn(name, root);
    this.files = new SystemdGateFiles(name, triggers, root);

    this.gate =
        new SystemdStartGate(
            name, triggers, files, systemctl, deadline -> readStatus(deadline).requireWorkload());
  }

  @Override
  public void findPrograms(Call call) {
    systemctl.path();
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(
        () -> readStatus(call.deadline()).requireWorkload().reading());
  }

  @Override
  public Optional<Transience> transience(Call call, Reading now) {
    // A stopped service that is not masked reads as a transient fence, but a fence always masks it.
    return Optional.empty();
  }

  @Override
  public Outcome fence(Call call) {
    return DeviceErrors.catchAsOutcome(() -> stopAndMask(call));
  }

  @Override
  public Outcome unfence(Call call) {
    return DeviceErrors.catchAsOutcome(() -> unmaskAndStart(call));
  }

  @Override
  public Outcome installGate(Call call) {
    return gate.install(call);
  }

  @Override
  public Outcome permitStandby(Call call) {
    return gate.permitStandby(call);
  }

  @Override
  public Outcome permitPrimary(Call call) {
    return gate.permitPrimary(call);
  }

  @Override
  public Outcome removeGate(Call call) {
    return gate.remove(call);
  }

  /**
   * Writes the mask first, in case the call is interrupted. systemd is told to load it only after
   * the stop, since a masked unit has no ExecStop=.
   */
  private Outcome stopAndMask(Call call) {
    Deadline deadline = call.deadline();
    String ownPid = Long.toString(ProcessHandle.current().pid());
    if (readStatus(deadline).requireWorkload().processes().contains(ownPid)) {
      throw new DeviceException(name + " is this node's own service: correct with.unit");
    }
    // A service must still be stopped if its fence cannot be recorded, or it cannot be masked.
    String unrecorded = failureSuffix(DeviceErrors.catchAsOutcome(() -> recordFence(call)));
    // Read the service again. An unfence that held the lock until now may have removed the mask,
    // and will start the service.
    ServiceStatus before = readStatus(deadline);
    String unblocked =
        before.isBlockedOnDisk()
            ? ""
            : failureSuffix(DeviceErrors.catchAsOutcome(() -> maskOrAddDropIn(before, deadline)));
    String remarks = unrecorded + unblocked;
    if (!triggers.isEmpty()) {
      remarks += failureSuffix(systemctl.run("stop", triggers, deadline));
    }
    if (!before.isStopped()) {
      remarks += stopGently(deadline);
    }
    if (unblocked.isEmpty() && !before.isBlockedInManager()) {
      remarks += failureSuffix(systemctl.reload(deadline));
    }
    Deadlines.pollUntil(Deadlines.justBefore(deadline), POLL, () -> isStoppedElseKill(deadline));
    Reading after = readStatus(deadline).reading();
    return after.state() == FenceState.FENCED
        ? Outcome.done(after.detail() + remarks)
        : Outcome.failed(after.detail() + remarks);
  }

  /**
   * Waits only a quarter of the time for the lock, so that a hung permit leaves time to stop the
   * service.
   */
  private Outcome recordFence(Call call) {
    return files.locked(
        Deadlines.share(call.deadline(), 4),
        () -> {
          files.fenceRecord().raise(call);
          return Outcome.done("");
        });
  }

  private Outcome maskOrAddDropIn(ServiceStatus service, Deadline deadline) {
    if (service.unitFilePreventsMasking()) {
      fenceDropIn.write();
    } else {
      run("mask --no-reload", deadline).orThrow();
    }
    return Outcome.done("");
  }

  private String stopGently(Deadline deadline) {
    Subprocess.Result stop = run("stop --no-block", deadline);
    if (stop.exit() == 0) {

      Deadlines.pollUntil(
          Deadlines.cappedAt(Deadlines.share(deadline, 2), stopTimeout),
          POLL,
          () -> SystemdUnit.show(name, systemctl, deadline).isDown());
    }
    return failureSuffix(stop);
  }

  private boolean isStoppedElseKill(Deadline deadline) {
    if (readStatus(deadline).isStopped()) {
      return true;
    }
    // Queue a stop first, or systemd would restart the killed service because of Restart=.
    run("stop --no-block", deadline);
    run("kill --signal=SIGKILL", deadline);
    return false;
  }

  /** Returns the service as it was before. */
  private ServiceStatus permitAndUnmask(Call call) {
    Deadline deadline = call.deadline();
    ServiceStatus before = readStatus(deadline).requireWorkload();
    gate.installWithPermit(call);
    if (fenceDropIn.delete()) {
      systemctl.reload(deadline).orThrow();
    }
    if (before.hasAnyMask()) {
      run("unmask --runtime --no-reload", deadline).orThrow();
      run("unmask", deadline).orThrow();
    }
    return before;
  }

  private Outcome unmaskAndStart(Call call) {
    Deadline deadline = call.deadline();
    // The start may take long, and a fence must not wait for it, so it is outside the lock.
    ServiceStatus before = files.locked(deadline, () -> permitAndUnmask(call));
    if (before.unit().hasFailed()) {
      // This also clears the limit on starts.
      run("reset-failed", deadline);
    }
    // A socket unit refuses to start once its service runs. That must not fail the promotion.
    String remarks =
        triggers.isEmpty() ? "" : failureSuffix(systemctl.run("start", triggers, deadline));
    run("start", deadline).orThrow();
    Reading after = readStatus(deadline).reading();
    return after.state() == FenceState.NOT_FENCED
        ? Outcome.done(after.detail() + remarks)
        : Outcome.failed("it did not stay up: " + after.detail() + remarks);
  }

  private ServiceStatus readStatus(Deadline deadline) {
    String unitFileState = run("is-enabled", deadline).out().strip();
    if (unitFileState.equals("masked")) {
      // systemctl leaves a new link in the page cache, and durable means through a power cut.
      HostFiles.sync(masks);
    }
    SystemdUnit unit = SystemdUnit.show(name, systemctl, deadline);
    List<String> liveTriggers =
        unit.isDown() && !unit.isMasked()
            ? Stream.of(unit.units("TriggeredBy"), unit.units("UpheldBy"), triggers)
                .flatMap(List::stream)
                .distinct()
                .filter(trigger -> !SystemdUnit.show(trigger, systemctl, deadline).isDown())
                .toList()
            : List.of();
    return new ServiceStatus(
        unit, unitFileState, groups.processesOf(name), liveTriggers, fenceDropIn.stateIn(unit));
  }

  private Subprocess.Result run(String request, Deadline deadline) {
    return systemctl.run(request, List.of(name), deadline);
  }

  private static String failureSuffix(Subprocess.Result result) {
    return result.exit() == 0 ? "" : "; " + result.summary();
  }

  private static String failureSuffix(Outcome outcome) {
    return outcome.kind() == Outcome.Kind.DONE ? "" : "; " + outcome.detail();
  }
}
