package io.fenceline.drivers.systemd;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Description.Role;
import io.fenceline.driver.Description.RunsOn;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.Systemctl;
import java.nio.file.Path;

/** Stops and masks a service on the site's own host. */
public final class SystemdDriver extends BuiltInDriver {
  private final Systemctl systemctl;
  private final Path root;

  public SystemdDriver() {
    this(Systemctl.onPath(), Path.of("/"));
  }

  SystemdDriver(Systemctl systemctl, Path root) {
    super("systemd", kind(SettingKind.TIMING, "stop_seconds"));
    this.systemctl = systemctl;
    this.root = root;
  }

  @Override
  public Description describe(Settings settings) {
    return Description.builder(Layer.WORKLOAD, Place.SITE, unit(settings))
        .roles(Role.FENCE)
        .runsOn(RunsOn.SITE_ONLY)
        .local(true)
        .abilities(Ability.FENCE, Ability.START_GATE, Ability.CHEAP_READS)
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new SystemdDevice(unit(settings), settings, systemctl, root);
  }

  private static String unit(Settings settings) {
    return settings.text("unit").replaceFirst("\\.service$", "") + ".service";
  }
}
