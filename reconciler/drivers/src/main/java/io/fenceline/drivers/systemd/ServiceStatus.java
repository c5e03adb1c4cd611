package io.fenceline.drivers.systemd;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Reading;
import io.fenceline.drivers.support.Systemctl.SystemdUnit;
import java.util.List;

/**
 * What systemd and the kernel report about a service at one moment.
 *
 * @param unitFileState what {@code is-enabled} says of its files
 * @param processes the ids of those in its control group
 * @param liveTriggers the sockets, timers, paths and upholding units that would start it
 */
record ServiceStatus(
    SystemdUnit unit,
    String unitFileState,
    List<String> processes,
    List<String> liveTriggers,
    FenceDropIn.State fenceDropIn) {

  boolean hasProcess() {
    return unit.isUp() || !processes.isEmpty();
  }

  /** Whether it will be unable to start after a reboot, even with a permit. */
  boolean isBlockedOnDisk() {
    return isMaskedOnDisk() || fenceDropIn != FenceDropIn.State.ABSENT;
  }

  /** Whether the manager would refuse to start it now. */
  boolean isBlockedInManager() {
    return unit.isMasked() || fenceDropIn == FenceDropIn.State.LOADED;
  }

  boolean isStopped() {
    return unit.isDown() && !unit.hasJob() && processes.isEmpty();
  }

  /** A runtime mask, which a reboot clears, is {@code masked-runtime}. */
  boolean isMaskedOnDisk() {
    return unitFileState.equals("masked");
  }

  boolean hasAnyMask() {
    return unit.isMasked() || unitFileState.startsWith("masked");
  }

  /**
   * Throws if the unit is an alias, a group or a misspelt name. Each could be masked and read as
   * stopped while the real workload keeps running.
   */
  ServiceStatus requireWorkload() {
    String name = unit.name();
    if (!unit.get("Id").equals(name)) {
      throw new ConfigurationException(
          name + " is an alias, and masking it would stop nothing: use " + unit.get("Id"));
    }
    if (unit.get("Type").equals("oneshot") && !unit.units("ConsistsOf").isEmpty()) {
      throw new ConfigurationException(
          name + " only groups other units: name one of " + unit.units("ConsistsOf"));
    }
    if (!isStopped() || hasAnyMask()) {
      return this;
    }
    if (unit.get("LoadState").equals("not-found")) {
      throw new ConfigurationException("there is no unit " + name + ": correct with.unit");
    }
    if (name.contains("@") && !isKnownInstance()) {
      throw new ConfigurationException(
          name
              + " is neither running, enabled nor configured, as a misspelt instance would be:"
              + " correct with.unit, or enable or mask it once by hand");
    }
    return this;
  }

  Reading reading() {
    String name = unit.name();
    if (unit.isUp()) {
      return Reading.notFenced(unit.state());
    } else if (!processes.isEmpty()) {
      return Reading.notFenced(unit.state() + ", but process " + processes.get(0) + " is left");
    } else if (!isStopped()) {
      return Reading.unknown(unit.state() + (unit.hasJob() ? ", with a job queued" : ""));
    } else if (fenceDropIn == FenceDropIn.State.LOADED) {
      return Reading.fenced(true, name + " is stopped, and a drop-in prevents its start");
    } else if (unit.isMasked()) {
      return isMaskedOnDisk()
          ? Reading.fenced(true, name + " is stopped and masked")
          : Reading.fenced(false, name + " is stopped, and masked only until the next boot");
    } else if (!liveTriggers.isEmpty()) {
      return Reading.notFenced(name + " is stopped, but " + liveTriggers + " can start it");
    }
    return Reading.fenced(false, name + " is stopped, and not masked");
  }

  /**
   * Whether an instance of a template unit really exists. systemd loads the template for any
   * instance name, even a misspelt one.
   */
  private boolean isKnownInstance() {
    return unitFileState.startsWith("enabled")
        || unit.hasFailed()
        || !unit.units("TriggeredBy").isEmpty()
        || unit.get("FragmentPath").endsWith("/" + unit.name())
        || unit.units("DropInPaths").stream().anyMatch(f -> f.contains("/" + unit.name() + ".d/"));
  }

  /**
   * A mask is a link at /etc/systemd/system/NAME, so a service whose own file is there cannot be
   * masked.
   */
  boolean unitFilePreventsMasking() {
    return unit.get("FragmentPath").equals("/etc/systemd/system/" + unit.name());
  }
}
