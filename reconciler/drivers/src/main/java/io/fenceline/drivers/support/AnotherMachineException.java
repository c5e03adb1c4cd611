package io.fenceline.drivers.support;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Machine;

/** A BMC controls another host than the one that its target's settings pin. */
public final class AnotherMachineException extends ConfigurationException {
  private final transient Machine found;

  public AnotherMachineException(String difference, Machine found) {
    super("this is another machine: " + difference);
    this.found = found;
  }

  Machine found() {
    return found;
  }
}
