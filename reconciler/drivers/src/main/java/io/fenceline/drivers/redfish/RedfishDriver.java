package io.fenceline.drivers.redfish;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DriverSchemas;
import io.fenceline.drivers.support.UrlOrigin;
import java.util.Set;

/** Powers a host off and on through its BMC. */
public final class RedfishDriver implements Driver {
  @Override
  public String name() {
    return "redfish";
  }

  @Override
  public String schema() {
    return DriverSchemas.load(RedfishDriver.class);
  }

  @Override
  public Description describe(Settings settings) {
    String identity =
        UrlOrigin.of(settings, "url")
            + settings.optionalText("system").map(id -> "#" + id).orElse("");
    return new Description(
        Layer.POWER,
        Place.LEADER,
        identity,
        false,
        Set.of(Ability.FENCE, Ability.POWER_RESTORE),
        Set.of("username", "password", "ca", "fingerprint"));
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new RedfishDevice(settings, host, System::nanoTime);
  }
}
