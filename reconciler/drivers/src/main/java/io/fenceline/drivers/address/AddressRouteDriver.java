package io.fenceline.drivers.address;

import inet.ipaddr.IPAddress;
import io.fenceline.driver.Ability;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.IpAddresses;
import io.fenceline.drivers.support.IpNetworks;
import java.util.List;

/** Puts a floating IP address on the owner's host. */
public final class AddressRouteDriver extends BuiltInDriver {
  private final HostNetwork network;

  public AddressRouteDriver() {
    this(new HostNetwork(List.of()));
  }

  AddressRouteDriver(HostNetwork network) {
    super("address-route");
    this.network = network;
  }

  @Override
  public Description describe(Settings settings) {
    return Description.builder(Layer.NETWORK, Place.SITE, address(settings).toCanonicalString())
        .abilities(Ability.ROUTE, Ability.ROUTE_AT_SITE, Ability.CHEAP_READS)
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new FloatingAddress(
        network, address(settings), settings.optionalText("interface").orElse(null));
  }

  private static IPAddress address(Settings settings) {
    IPAddress address =
        IpNetworks.parse(IpAddresses.canonical(settings.text("address"))).withoutPrefixLength();
    if (address.isLoopback()
        || address.isMulticast()
        || address.isLinkLocal()
        || address.isZero()
        || address.isMax()
        || (address.isIPv6() && address.toIPv6().isIPv4Mapped())) {
      throw new ConfigurationException(
          "with.address must be an ordinary unicast address, and " + address + " is not");
    }
    return address;
  }
}
