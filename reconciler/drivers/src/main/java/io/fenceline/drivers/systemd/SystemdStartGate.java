package io.fenceline.drivers.systemd;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.HostFiles;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Systemctl;
import io.fenceline.drivers.support.Systemctl.SystemdUnit;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Installs and removes a service's start gate, and permits its start. systemd cannot tell whether a
 * service would start as a standby, so only a running or masked service is permitted without a
 * lease.
 */
final class SystemdStartGate {
  private final String name;
  private final List<String> triggers;
  private final SystemdGateFiles files;

  private final Systemctl systemctl;
  private final Function<Deadline, ServiceStatus> readStatus;

  /**
   * @param readStatus reads the service, and throws if its name is not a workload's
   */
  SystemdStartGate(
      String name,
      List<String> triggers,
      SystemdGateFiles files,
      Systemctl systemctl,
      Function<Deadline, ServiceStatus> readStatus) {
    this.name = name;
    this.triggers = triggers;
    this.files = files;

    this.systemctl = systemctl;
    this.readStatus = readStatus;
  }

  Outcome install(Call call) {
    return locked(
        call,
        () -> {
          if (!files.isComplete() || !files.hasPermit()) {
            // The permit comes first, so that a running service is never unable to restart.
            if (needsNoLease(readStatus.apply(call.deadline()))) {
              files.writePermit();
            }
            installDropIns(call.deadline());
          }
          return Outcome.done(name + " is gated");
        });
  }

  Outcome permitStandby(Call call) {
    return locked(
        call,
        () -> {
          if (files.isAbsent()) {
            return Outcome.done(name + " has no gate");
          }
          if (!files.hasPermit() && !needsNoLease(readStatus.apply(call.deadline()))) {
            return Outcome.failed(name + " is not masked, so it may start only under a lease");
          }
          return permitAndStart(call);
        });
  }

  Outcome permitPrimary(Call call) {
    return locked(
        call,
        () -> {
          requireCurrentLease(call);
          return permitAndStart(call);
        });
  }

  /**
   * Installs the gate and the permit for an unfence, which holds the lock already and starts the
   * units itself.
   */
  void installWithPermit(Call call) {
    requireCurrentLease(call);
    files.writePermit();
    installDropIns(call.deadline());
  }

  Outcome remove(Call call) {
    return locked(
        call,
        () -> {
          if (!files.isAbsent() || files.hasPermit()) {
            // Write the permit first. systemd applies the old condition until it has reloaded, and
            // the reload may fail.
            files.writePermit();
            files.uninstall();
            systemctl.reload(call.deadline()).orThrow();
          }
          files.setStartPending(false);
          files.deletePermit();
          HostFiles.delete(files.fenceRecord().file());
          return Outcome.done(name + " has no gate");
        });
  }

  /**
   * Whether permitting the service cannot create a second writer, because it is masked or running
   * already. Before the gate is installed, a service that a trigger can start counts as running.
   * Afterwards it does not, since a trigger that the plan does not list is active after every
   * reboot.
   */
  private boolean needsNoLease(ServiceStatus service) {
    return service.isBlockedOnDisk()
        || service.hasProcess()
        || (!files.gatesService() && service.reading().state() == FenceState.NOT_FENCED);
  }

  private void requireCurrentLease(Call call) {
    files.fenceRecord().requireNoLaterFence(call);
    if (call.deadline().expired()) {
      throw new NoAnswerException("the call ran out of time before the permit was written");
    }
  }

  private void installDropIns(Deadline deadline) {
    if (!files.isComplete()) {
      files.install();
      systemctl.reload(deadline).orThrow();
    }
  }

  private Outcome permitAndStart(Call call) {
    if (!files.hasPermit()) {
      files.setStartPending(true);
      files.writePermit();
    }
    if (!files.isStartPending()) {
      return Outcome.done(name + " may start");
    }
    List<String> units = skippedUnits(call.deadline());
    if (!units.isEmpty()) {
      // Skipped starts count towards a unit's start limit, which this clears.
      systemctl.run("reset-failed", units, call.deadline());
      systemctl.run("start --no-block", units, call.deadline()).orThrow();
    }
    files.setStartPending(false);
    return Outcome.done(name + " may start" + (units.isEmpty() ? "" : "; starting " + units));
  }

  /**
   * The units to start now: those that systemd tried to start since the boot, and skipped for lack
   * of the permit. A unit that it has not tried yet will find the permit. Failed triggers are
   * included, since a trigger fails after its service has been skipped too often.
   */
  private List<String> skippedUnits(Deadline deadline) {
    ServiceStatus service = readStatus.apply(deadline);
    if (service.isBlockedOnDisk() || service.unit().isMasked()) {
      return List.of();
    }
    Stream<SystemdUnit> heldBackTriggers =
        Stream.concat(triggers.stream(), service.unit().units("TriggeredBy").stream())
            .distinct()
            .map(trigger -> SystemdUnit.show(trigger, systemctl, deadline))
            .filter(trigger -> trigger.wasSkipped() || trigger.hasFailed());
    return Stream.concat(
            heldBackTriggers, Stream.of(service.unit()).filter(SystemdUnit::wasSkipped))
        .map(SystemdUnit::name)
        .toList();
  }

  private Outcome locked(Call call, Supplier<Outcome> work) {
    return DeviceErrors.catchAsOutcome(() -> files.locked(call.deadline(), work));
  }
}
