package io.fenceline.driver;

import java.nio.file.Path;
import java.util.Optional;

/** What the node that runs a call gives a driver: its secrets, its programs and a directory. */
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

  /**
   * A directory on this node for what a driver must remember through a reboot. Only the node's user
   * can read it, all drivers share it, and it may not exist yet. Empty where there is no node, as
   * in a test.
   */
  default Optional<Path> stateDirectory() {
    return Optional.empty();
  }
}
