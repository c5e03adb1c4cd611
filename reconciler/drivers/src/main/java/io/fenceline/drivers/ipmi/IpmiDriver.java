package io.fenceline.drivers.ipmi;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DriverSchemas;
import io.fenceline.drivers.support.ExpirySetting;
import java.util.Set;
import java.util.function.BiFunction;

/** Powers a host off and on through its BMC, or runs that BMC's watchdog, with ipmitool. */
public final class IpmiDriver implements Driver {
  private final BiFunction<Settings, Host, IpmiTransport> bmcs;

  public IpmiDriver() {
    this((settings, host) -> new Ipmitool(settings, host, System::nanoTime));
  }

  IpmiDriver(BiFunction<Settings, Host, IpmiTransport> bmcs) {
    this.bmcs = bmcs;
  }

  @Override
  public String name() {
    return "ipmi";
  }

  @Override
  public String schema() {
    return DriverSchemas.load(IpmiDriver.class);
  }

  @Override
  public Description describe(Settings settings) {
    Expiry expiry = ExpirySetting.of(settings).map(after -> new Expiry(after, true)).orElse(null);
    return new Description(
        Layer.POWER,
        expiry == null ? Place.LEADER : Place.SITE,
        IpmiEndpoint.of(settings).toString(),
        false,
        expiry == null ? Set.of(Ability.FENCE, Ability.POWER_RESTORE) : Set.of(Ability.DEADMAN),
        Set.of("username", "password", "privilege", "cipher_suite"),
        expiry);
  }

  @Override
  public Device open(Settings settings, Host host) {
    IpmiTransport bmc = bmcs.apply(settings, host);
    return ExpirySetting.of(settings).isPresent()
        ? new IpmiWatchdog(settings, bmc, System::nanoTime)
        : new IpmiDevice(settings, bmc);
  }
}
