package io.fenceline.drivers.fenceagent;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DriverSchemas;
import java.util.Set;

/** Switches one plug with a ClusterLabs fence agent. */
public final class FenceAgentDriver implements Driver {
  private final InstalledAgents installed;

  public FenceAgentDriver() {
    this(InstalledAgents.onPath());
  }

  FenceAgentDriver(InstalledAgents installed) {
    this.installed = installed;
  }

  @Override
  public String name() {
    return "fence-agent";
  }

  @Override
  public String schema() {
    return DriverSchemas.load(FenceAgentDriver.class);
  }

  @Override
  public Description describe(Settings settings) {
    FenceAgent agent = FenceAgent.of(settings);
    return new Description(
        agent.layer(),
        Place.LEADER,
        PlugIdentity.of(agent, AgentOptions.of(agent, settings)),
        agent.isDummy(),
        Set.of(Ability.FENCE),
        // The options name the plug too, so they cannot change in mid-operation.
        Set.of(),
        null,
        agent.unfencesOnlyItsOwnHost());
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new FenceAgentDevice(settings, host, installed);
  }
}
