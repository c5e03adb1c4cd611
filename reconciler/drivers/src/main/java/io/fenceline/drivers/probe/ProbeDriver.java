package io.fenceline.drivers.probe;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Asks whether a workload is alive. It can show that a site runs, never that it is fenced. */
public final class ProbeDriver extends BuiltInDriver {

  private static final Map<SettingKind, Set<String>> SETTING_KINDS =
      Map.of(
          SettingKind.TIMING,
          Set.of("connect_seconds"),
          SettingKind.NOT_A_DESTINATION,
          Set.of("user"));

  public ProbeDriver() {
    super("probe", SETTING_KINDS);
  }

  @Override
  public Description describe(Settings settings) {
    Optional<Settings> database = settings.section("postgres");
    String identity =
        settings
            .optionalText("tcp")
            .or(() -> settings.optionalText("http"))
            .or(() -> database.map(PostgresProbe::address))
            .orElseThrow(() -> new DeviceException("a probe needs tcp, http or postgres"));
    Description.Builder description = Description.builder(Layer.WORKLOAD, Place.LEADER, identity);
    database.ifPresent(server -> description.abilities(Ability.TELLS_ROLE));
    return description.build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new ProbeDevice(settings, host);
  }
}
