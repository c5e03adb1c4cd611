package io.fenceline.lab.hosts;

import io.fenceline.lab.sites.Network;
import io.fenceline.lab.sites.Site;
import io.fenceline.testkit.systemd.SystemdHost;
import java.nio.file.Path;
import java.util.List;

/** A host with systemd, on the lab's network. */
public class RealHost extends SystemdHost {
  public static final String NODE_UNIT = "fenceline.service";

  final int number;
  private final Network network;

  RealHost(String name, int number, Network network, Path shared) {
    super(name, shared);
    this.number = number;
    this.network = network;
  }

  public String address() {
    return Site.hostAddress(number);
  }

  /** The host and its site's clients, without its BMC. */
  public String subnet() {
    return "10." + number + ".0.0/24";
  }

  /** Begins a boot. */
  public synchronized void powerOn() {
    powerOn(network.newMachine(name(), List.of(address())));
  }

  @Override
  public void boot() {
    powerOn();
    awaitBooted();
  }

  /** The cable goes first, so that no dying process says goodbye. */
  @Override
  public synchronized void cutPower() {
    if (isUp()) {
      network.unplug(name());
      super.cutPower();
    }
  }

  /** Stops every unit in order, and boots again. */
  public void reboot() {
    shutDown();
    cutPower();
    boot();
  }

  /** Such as {@code dc1}, in a failed assertion. */
  @Override
  public String toString() {
    return name();
  }

  public boolean isActive(String unit) {
    return unitProperty(unit, "ActiveState").equals("active");
  }
}
