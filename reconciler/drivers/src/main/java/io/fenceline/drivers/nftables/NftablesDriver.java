package io.fenceline.drivers.nftables;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DriverSchemas;
import io.fenceline.drivers.support.IpAddresses;
import java.util.List;
import java.util.Set;

/** Raises a shield in the packet filter of the node's own host. */
public final class NftablesDriver implements Driver {
  private final Nft nft;

  public NftablesDriver() {
    this(new Nft(List.of()));
  }

  NftablesDriver(Nft nft) {
    this.nft = nft;
  }

  @Override
  public String name() {
    return "nftables";
  }

  @Override
  public String schema() {
    return DriverSchemas.load(NftablesDriver.class);
  }

  /** Each target has a table to itself, so the settings name no device that two could share. */
  @Override
  public Description describe(Settings settings) {
    settings.texts("destinations").forEach(IpAddresses::canonical);
    return new Description(
        Layer.NETWORK, Place.SITE, "", true, Set.of(Ability.FENCE, Ability.CHEAP_READS), Set.of());
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new NftablesDevice(settings, nft);
  }
}
