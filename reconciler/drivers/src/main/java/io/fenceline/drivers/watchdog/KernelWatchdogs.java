package io.fenceline.drivers.watchdog;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;

/** The kernel's side of its watchdog devices. */
interface KernelWatchdogs {
  boolean has(String device);

  /** Reads one of a device's attributes, which starts nothing. */
  String attribute(String device, String name) throws IOException;

  /** Starts the device. Empty while another program has it open. */
  Optional<OutputStream> open(String device) throws IOException;
}
