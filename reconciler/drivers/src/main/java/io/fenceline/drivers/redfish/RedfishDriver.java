package io.fenceline.drivers.redfish;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Description.Role;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.UrlOrigin;
import java.util.Map;
import java.util.Set;

/** Powers a host off and on through its BMC. */
public final class RedfishDriver extends BuiltInDriver {

  private static final Map<SettingKind, Set<String>> SETTING_KINDS =
      Map.of(
          SettingKind.TIMING,
          Set.of("connect_seconds"),
          SettingKind.NOT_A_DESTINATION,
          Set.of("username", "uuid", "serial", "allow_http", "last_state_is_durable"),
          SettingKind.CERTIFICATE_AUTHORITY,
          Set.of("ca"),
          SettingKind.SELECTS_PART,
          Set.of("system"));

  public RedfishDriver() {
    super("redfish", SETTING_KINDS);
  }

  @Override
  public Description describe(Settings settings) {
    String identity =
        UrlOrigin.of(settings, "url")
            + settings.optionalText("system").map(id -> "#" + id).orElse("");
    return Description.builder(Layer.POWER, Place.LEADER, identity)
        .roles(Role.FENCE)
        .abilities(Ability.FENCE, Ability.POWER_RESTORE)
        .credentialKeys("username", "password", "ca", "fingerprint")
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new RedfishDevice(settings, host, System::nanoTime);
  }
}
