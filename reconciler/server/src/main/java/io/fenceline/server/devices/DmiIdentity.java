package io.fenceline.server.devices;

import io.fenceline.driver.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** This host's identity, from the firmware tables that Linux shows to root. */
final class DmiIdentity {
  static final Path DIRECTORY = Path.of("/sys/class/dmi/id");

  private DmiIdentity() {}

  /** Empty if neither the UUID nor the serial number can be read and is a real one. */
  static Optional<Machine> read(Path directory) {
    Machine machine =
        Machine.of(
            value(directory.resolve("product_uuid")),
            value(directory.resolve("product_serial")),
            null);
    return machine.uuid() == null && machine.serial() == null
        ? Optional.empty()
        : Optional.of(machine);
  }

  private static @Nullable String value(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException unreadable) {
      return null;
    }
  }
}
