package io.fenceline.engine;

import io.fenceline.engine.api.HousekeepingConfig;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.model.plan.NodeName;
import java.time.Duration;

/**
 * How a node is set up.
 *
 * @param gitPollInterval how often the leader reads the repository
 * @param heartbeatInterval at most {@link Heartbeat#INTERVAL}
 */
public record NodeConfig(
    NodeName name,
    boolean mayLead,
    Duration gitPollInterval,
    HousekeepingConfig housekeeping,
    Duration heartbeatInterval) {
  public NodeConfig(
      NodeName name, boolean mayLead, Duration gitPollInterval, HousekeepingConfig housekeeping) {
    this(name, mayLead, gitPollInterval, housekeeping, Heartbeat.INTERVAL);
  }

  public NodeConfig(NodeName name, boolean mayLead, Duration gitPollInterval) {
    this(name, mayLead, gitPollInterval, HousekeepingConfig.DEFAULT);
  }
}
