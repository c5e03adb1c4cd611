package io.fenceline.drivers.haproxy;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Description.Role;
import io.fenceline.driver.Description.RunsOn;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import java.util.Optional;

/** Takes a server out of HAProxy, or has a frontend reject the other sites. */
public final class HaproxyDriver extends BuiltInDriver {
  public HaproxyDriver() {
    super("haproxy", kind(SettingKind.SELECTS_SHIELD, "shield"));
  }

  @Override
  public Description describe(Settings settings) {
    HaproxyGroup group = HaproxyGroup.of(settings);
    TrafficBlock block = trafficBlock(settings);
    boolean local = group.anyIsLocal();
    Place place = local || block instanceof AclShield ? Place.SITE : Place.LEADER;
    String identity = block.name() + " in " + group.socketNames();
    Description.Builder description =
        Description.builder(Layer.NETWORK, place, identity)
            .abilities(Ability.FENCE)
            .local(local)
            .runsOn(local ? RunsOn.SITE_ONLY : RunsOn.ANY_NODE);
    if (block instanceof AclShield shield) {
      if (!shield.hasCanary()) {
        description.whyUnprovable(
            "HAProxy does not show whether a rule uses this shield's ACL, so only a test connection can prove it up; add one to with.shield, such as \"canary: {from: 127.0.0.77, to: [127.0.0.1]}\"");
      }
      // A shield's reads are not cheap: its check lists every session in HAProxy.
      return description.roles(Role.SHIELD).needsNetworks(true).build();
    }
    if (group.instances().stream().allMatch(instance -> instance.socket().isLocal())) {
      description.abilities(Ability.CHEAP_READS);
    }
    return description.roles(Role.FENCE).build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new HaproxyDevice(HaproxyGroup.of(settings), trafficBlock(settings));
  }

  private static TrafficBlock trafficBlock(Settings settings) {
    Optional<Settings> server = settings.section("server");
    Optional<Settings> shield = settings.section("shield");
    if (server.isPresent() == shield.isPresent()) {
      throw new DeviceException("give either \"server\", for a fence, or \"shield\"");
    }
    return server.isPresent() ? new ServerFence(server.get()) : new AclShield(shield.orElseThrow());
  }
}
