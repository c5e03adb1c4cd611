package io.fenceline.drivers.haproxy;

import io.fenceline.driver.Ability;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import java.util.Map;
import java.util.Set;

/** Has a backend of HAProxy send its clients to the owner's server alone. */
public final class HaproxyRouteDriver extends BuiltInDriver {
  public HaproxyRouteDriver() {
    super("haproxy-route");
  }

  @Override
  public Description describe(Settings settings) {
    HaproxyGroup group = HaproxyGroup.of(settings);
    Map<String, Object> servers = servers(settings);
    if (Set.copyOf(servers.values()).size() < servers.size()) {
      throw new ConfigurationException("with.servers gives two sites the same server");
    }
    return Description.builder(
            Layer.NETWORK,
            group.anyIsLocal() ? Place.SITE : Place.LEADER,
            HaproxyWorker.name(settings, "backend") + " in " + group.socketNames())
        // A reload closes every server, so clients wait for the next read.
        .abilities(Ability.ROUTE, Ability.CHEAP_READS)
        .local(group.anyIsLocal())
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    Map<String, Object> servers = servers(settings);
    return new HaproxyRoute(
        HaproxyGroup.of(settings),
        HaproxyWorker.name(settings, "backend"),
        site -> servers.getOrDefault(site, site).toString());
  }

  private static Map<String, Object> servers(Settings settings) {
    return settings.section("servers").map(Settings::values).orElse(Map.of());
  }
}
