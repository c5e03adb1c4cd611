package io.fenceline.drivers.ipmi;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Schemas;
import java.util.Set;

/** Powers a host off and on through its BMC, with ipmitool. */
public final class IpmiDriver implements Driver {
  @Override
  public String name() {
    return "ipmi";
  }

  @Override
  public String schema() {
    return Schemas.beside(IpmiDriver.class);
  }

  @Override
  public Description describe(Settings settings) {
    return new Description(
        Layer.POWER,
        Place.LEADER,
        Endpoint.of(settings).toString(),
        false,
        Set.of(Ability.FENCE),
        Set.of("username", "password", "privilege", "cipher_suite"));
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new IpmiDevice(settings, new Ipmitool(settings, host, System::nanoTime));
  }
}
