package io.fenceline.drivers.fenceagent;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Description.Role;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;

/** Switches one plug with a ClusterLabs fence agent. */
public final class FenceAgentDriver extends BuiltInDriver {
  private final InstalledAgents installed;

  public FenceAgentDriver() {
    this(InstalledAgents.onPath());
  }

  FenceAgentDriver(InstalledAgents installed) {
    super(
        "fence-agent",
        kind(SettingKind.NOT_A_DESTINATION, "durable", "accept_unknown_state_as_off"));
    this.installed = installed;
  }

  @Override
  public Description describe(Settings settings) {
    FenceAgent agent = FenceAgent.of(settings);
    AgentOptions options = AgentOptions.of(agent, settings);
    String identity = PlugIdentity.of(agent, options);
    // There are no credential keys: with.options holds the login, but it also names the plug.
    Description.Builder description =
        Description.builder(agent.layer(), Place.LEADER, identity)
            .roles(Role.FENCE)
            .abilities(Ability.FENCE)
            .local(agent.isDummy())
            .unfencesAtSite(agent.unfencesOnlyItsOwnHost());
    agent.passwordExposure().ifPresent(description::passwordExposure);
    AgentWaits.of(agent, options).ifPresent(description::fixedWait);
    return description.build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new FenceAgentDevice(settings, host, installed);
  }
}
