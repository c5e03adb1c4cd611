package io.fenceline.drivers.watchdog;

import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** The kernel's side of its watchdog devices. */
interface KernelWatchdogs {
  boolean has(String device);

  /** Reads one of a device's attributes, which starts nothing. */
  String attribute(String device, String name) throws IOException;

  /** Starts the device. Empty while another program has it open. */
  Optional<OutputStream> open(String device) throws IOException;

  /** The kernel as its device nodes and sysfs show it. */
  record LinuxWatchdogs(Path nodes, Path attributes) implements KernelWatchdogs {
    @Override
    public boolean has(String device) {
      return Files.exists(attributes.resolve(device).resolve("state"));
    }

    @Override
    public String attribute(String device, String name) throws IOException {
      Path file = attributes.resolve(device).resolve(name);
      if (!Files.exists(file)) {
        throw new IOException(
            file + " is missing; load the device's module, on a kernel with CONFIG_WATCHDOG_SYSFS");
      }
      return Files.readString(file).strip();
    }

    @Override
    public Optional<OutputStream> open(String device) throws IOException {
      Path file = nodes.resolve(device);
      // Opening would create a plain file in its place.
      if (!Files.exists(file)) {
        throw new IOException(file + " is missing; in a container, pass the device in");
      }
      try {
        // Not a channel, which an interrupt would close.
        return Optional.of(new FileOutputStream(file.toFile(), true));
      } catch (FileNotFoundException e) {
        // Java gives EBUSY only as text in the host's language, so it is inferred.
        if (Files.isWritable(file) && attribute(device, "state").equals("active")) {
          return Optional.empty();
        }
        throw e;
      }
    }
  }
}
