package io.fenceline.drivers.probe;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DriverSchemas;
import java.util.Set;

/** Asks whether a workload is alive. It can show that a site runs, never that it is fenced. */
public final class ProbeDriver implements Driver {
  @Override
  public String name() {
    return "probe";
  }

  @Override
  public String schema() {
    return DriverSchemas.load(ProbeDriver.class);
  }

  @Override
  public Description describe(Settings settings) {

    String identity =
        settings
            .optionalText("tcp")
            .or(() -> settings.optionalText("http"))
            .or(
                () ->
                    settings
                        .section("postgres")
                        .map(
                            server ->
                                server.text("host")
                                    + ":"
                                    + server.number("port").orElse(5432).intValue()))
            .orElseThrow(() -> new DeviceException("a probe needs tcp, http or postgres"));
    Set<Ability> abilities =
        settings.section("postgres").isPresent() ? Set.of(Ability.TELLS_ROLE) : Set.of();
    return new Description(Layer.WORKLOAD, Place.LEADER, identity, false, abilities, Set.of());
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new ProbeDevice(settings, host);
  }
}
