package io.fenceline.drivers.haproxy;

import static java.util.stream.Collectors.joining;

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
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Takes a server out of HAProxy, or has a frontend reject the other sites. */
public final class HaproxyDriver implements Driver {
  @Override
  public String name() {
    return "haproxy";
  }

  @Override
  public String schema() {
    return DriverSchemas.load(HaproxyDriver.class);
  }

  @Override
  public Description describe(Settings settings) {
    List<HaproxyInstance> instances = HaproxyInstance.all(settings);
    TrafficBlock block = trafficBlock(settings);
    boolean local = instances.stream().anyMatch(instance -> instance.socket().isLocal());
    // A shield's check lists every session in HAProxy, so its cost grows with the load.
    boolean cheap =
        block instanceof ServerFence
            && instances.stream().allMatch(instance -> instance.socket().isLocal());
    return new Description(
        Layer.NETWORK,
        local || block instanceof AclShield ? Place.SITE : Place.LEADER,
        block.name()
            + " in "
            + instances.stream().map(each -> each.socket().name()).collect(joining(",")),
        local,
        cheap ? Set.of(Ability.FENCE, Ability.CHEAP_READS) : Set.of(Ability.FENCE),
        Set.of());
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new HaproxyDevice(HaproxyInstance.all(settings), trafficBlock(settings));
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
