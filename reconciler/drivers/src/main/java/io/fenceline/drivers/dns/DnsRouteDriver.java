package io.fenceline.drivers.dns;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;

/** Points a name in DNS at the owner. */
public final class DnsRouteDriver extends BuiltInDriver {
  public DnsRouteDriver() {
    super(
        "dns-route",
        kind(SettingKind.TIMING, "ttl_seconds"),
        kind(SettingKind.NOT_A_DESTINATION, "secondaries"));
  }

  @Override
  public Description describe(Settings settings) {
    return Description.builder(Layer.NETWORK, Place.LEADER, DnsRoute.identity(settings))
        .abilities(Ability.ROUTE, Ability.ROUTE_NEEDS_ENDPOINT, Ability.ROUTE_IN_DNS)
        .credentialKeys("key_name", "key", "algorithm")
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new DnsRoute(settings, host);
  }
}
