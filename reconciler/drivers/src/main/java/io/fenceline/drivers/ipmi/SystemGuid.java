package io.fenceline.drivers.ipmi;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.AnotherMachineException;
import java.util.Optional;

/** A system's GUID. BMCs send it in three byte orders, of which SMBIOS's is the most common. */
final class SystemGuid {
  private SystemGuid() {}

  static String read(IpmiTransport bmc, Deadline deadline) {
    byte[] reply = bmc.send(IpmiTransport.Request.SYSTEM_GUID, deadline);
    if (reply.length != 16) {
      throw new DeviceException("the BMC's GUID has " + reply.length + " bytes, not 16");
    }
    return Machine.uuidOf(reply);
  }

  /**
   * Fails if the settings pin a GUID, and the BMC has another.
   *
   * @return the BMC's GUID; empty if there is no pin, and so nothing was asked
   */
  static Optional<String> requirePinned(Settings settings, IpmiTransport bmc, Deadline deadline) {
    Optional<String> pinned = settings.optionalText("guid");
    if (pinned.isEmpty()) {
      return Optional.empty();
    }
    String found = read(bmc, deadline);
    Machine machine = new Machine(found, null, null);
    if (!machine.isSameAs(new Machine(pinned.get(), null, null))) {
      throw new AnotherMachineException(
          "its GUID is %s, and with.guid is %s".formatted(found, pinned.get()),
          Machine.of(found, null, null));
    }
    return Optional.of(found);
  }
}
