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

/** Powers a host off and on through its BMC. */
public final class RedfishDriver extends BuiltInDriver {
  public RedfishDriver() {
    super(
        "redfish",
        kind(SettingKind.TIMING, "connect_seconds"),
        kind(
            SettingKind.NOT_A_DESTINATION,
            "username",
            "uuid",
            "serial",
            "allow_http",
            "last_state_is_durable"),
        kind(SettingKind.CERTIFICATE_AUTHORITY, "ca"),
        kind(SettingKind.SELECTS_PART, "system"));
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
