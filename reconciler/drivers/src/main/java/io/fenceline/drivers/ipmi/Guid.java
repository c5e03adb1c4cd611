package io.fenceline.drivers.ipmi;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Settings;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** A system's GUID. BMCs send it in three byte orders, and ipmitool guesses which. */
final class Guid {
  private Guid() {}

  /** Fails if the settings pin a GUID, and the BMC has another. */
  static void requirePinned(Settings settings, Bmc bmc, Deadline deadline) {
    Optional<UUID> pinned = settings.optionalText("guid").map(UUID::fromString);
    if (pinned.isEmpty()) {
      return;
    }
    List<UUID> found = readings(bmc.send(Bmc.Request.SYSTEM_GUID, deadline));
    if (!found.contains(pinned.get())) {
      throw new DeviceException(
          "this is another machine: its GUID is %s, and with.guid is %s"
              .formatted(found.get(0), pinned.get()));
    }
  }

  /** The ways to read the reply: in SMBIOS's order, IPMI's, and RFC 4122's. */
  private static List<UUID> readings(byte[] reply) {
    if (reply.length != 16) {
      throw new DeviceException("the BMC's GUID has " + reply.length + " bytes, not 16");
    }
    ByteBuffer bytes = ByteBuffer.wrap(reply);
    long smbios =
        (Integer.toUnsignedLong(Integer.reverseBytes(bytes.getInt(0))) << 32)
            | (Short.toUnsignedLong(Short.reverseBytes(bytes.getShort(4))) << 16)
            | Short.toUnsignedLong(Short.reverseBytes(bytes.getShort(6)));
    return List.of(
        new UUID(smbios, bytes.getLong(8)),
        new UUID(Long.reverseBytes(bytes.getLong(8)), Long.reverseBytes(bytes.getLong(0))),
        new UUID(bytes.getLong(0), bytes.getLong(8)));
  }
}
