package io.fenceline.drivers.fenceagent;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Subprocess;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Confirms an "off" from fence_scsi or fence_mpath. They report off when the host's key is not
 * registered, but a disk with no reservation accepts writes from any host.
 */
final class ScsiReservations {
  private static final Pattern HELD =
      Pattern.compile("type\\s*[:=]\\s*(Write Exclusive|Exclusive Access)");

  private final AgentOptions options;
  private final boolean multipath;
  private final InstalledAgents installed;
  private final Deadline deadline;

  ScsiReservations(
      FenceAgent agent, AgentOptions options, InstalledAgents installed, Deadline deadline) {
    this.options = options;
    this.multipath = agent.name().equals("fence_mpath");
    this.installed = installed;
    this.deadline = deadline;
  }

  static void checkDevices(FenceAgent agent, AgentOptions options) {
    if (!devices(options).stream().allMatch(device -> device.startsWith("/"))) {
      throw new ConfigurationException(
          agent.name()
              + " needs the option devices, with each disk's full path, so that its reservation can be read");
    }
  }

  /** Why the host can write after all. Throws if a disk does not say. */
  Optional<String> whyHostCanStillWrite() {
    for (String device : devices(options)) {
      Subprocess.Result reservation = read("-r", device);
      if (reservation.out().contains("NO reservation held")) {
        return Optional.of(device + " has no reservation, so every host can write to it");
      }
      if (!HELD.matcher(reservation.out()).find()) {
        throw new DeviceException("no reservation could be read: " + reservation.summary());
      }
      if (isRegistered(device)) {
        return Optional.of("the key is still registered on " + device);
      }
    }
    return Optional.empty();
  }

  /** The agents compare keys as text, and so miss AB where the disk says ab. */
  private boolean isRegistered(String device) {
    return options
        .plain("key")
        .or(() -> options.plain("plug").filter(plug -> multipath))
        .map(key -> "(?i)\\s*0x0*" + Pattern.quote(key.replaceFirst("^(0[xX])?0*", "")) + "\\s*")
        .filter(key -> read("-k", device).out().lines().anyMatch(line -> line.matches(key)))
        .isPresent();
  }

  private Subprocess.Result read(String what, String device) {
    String name = multipath ? "mpathpersist" : "sg_persist";
    Subprocess.Result result =
        new Subprocess(name, List.of(installed.find(name).toString(), "-i", what, "-d", device))
            .run(deadline);
    if (result.exit() != 0 || result.truncated()) {
      throw new DeviceException(result.summary());
    }
    return result;
  }

  private static List<String> devices(AgentOptions options) {
    return List.of(options.plain("devices").orElse("").split(",", -1));
  }
}
