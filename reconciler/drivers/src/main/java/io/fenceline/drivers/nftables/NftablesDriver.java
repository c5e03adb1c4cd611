package io.fenceline.drivers.nftables;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Description.Role;
import io.fenceline.driver.Description.RunsOn;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.IpAddresses;
import java.util.List;

/** Raises a shield in the packet filter of the node's own host. */
public final class NftablesDriver extends BuiltInDriver {
  private final Nft nft;

  public NftablesDriver() {
    this(new Nft(List.of()));
  }

  NftablesDriver(Nft nft) {
    super("nftables");
    this.nft = nft;
  }

  @Override
  public Description describe(Settings settings) {
    settings.texts("destinations").forEach(IpAddresses::canonical);
    // The identity is empty: each target has a table of its own, so two can never share a device.
    return Description.builder(Layer.NETWORK, Place.SITE, "")
        .roles(Role.SHIELD)
        .runsOn(RunsOn.SITE_ONLY)
        .local(true)
        .needsNetworks(true)
        .abilities(Ability.FENCE, Ability.CHEAP_READS)
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new NftablesDevice(settings, nft);
  }
}
