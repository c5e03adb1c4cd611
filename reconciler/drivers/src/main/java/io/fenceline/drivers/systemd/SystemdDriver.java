package io.fenceline.drivers.systemd;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DriverSchemas;
import io.fenceline.drivers.support.Subprocess;
import java.nio.file.Path;
import java.util.Set;

/** Stops and masks a service on the site's own host. */
public final class SystemdDriver implements Driver {
  private final Systemctl systemctl;
  private final Path root;

  public SystemdDriver() {
    this(new Systemctl(() -> Subprocess.onPath("systemctl").findFirst()), Path.of("/"));
  }

  SystemdDriver(Systemctl systemctl, Path root) {
    this.systemctl = systemctl;
    this.root = root;
  }

  @Override
  public String name() {
    return "systemd";
  }

  @Override
  public String schema() {
    return DriverSchemas.load(SystemdDriver.class);
  }

  @Override
  public Description describe(Settings settings) {
    return new Description(
        Layer.WORKLOAD,
        Place.SITE,
        unit(settings),
        true,
        Set.of(Ability.FENCE, Ability.START_GATE, Ability.CHEAP_READS),
        Set.of());
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new SystemdDevice(unit(settings), settings, systemctl, root);
  }

  private static String unit(Settings settings) {
    return settings.text("unit").replaceFirst("\\.service$", "") + ".service";
  }
}
