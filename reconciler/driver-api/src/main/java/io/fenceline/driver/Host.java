package io.fenceline.driver;

import java.nio.file.Path;

/** What the node that runs a call gives a driver: its secrets and its programs. */
public interface Host {
  /**
   * Reads a secret afresh, without its final line break.
   *
   * @throws DeviceException if it is missing
   */
  String secret(String name);

  /**
   * Finds a program in the node's exec directory.
   *
   * @throws DeviceException if it is missing or not executable
   */
  Path program(String name);
}
