package io.fenceline.engine;

import io.fenceline.core.plan.NodeName;
import io.fenceline.engine.api.Upkeep;
import java.time.Duration;

/**
 * How a node is set up.
 *
 * @param poll how often the leader reads the repository
 */
public record NodeConfig(NodeName name, boolean mayLead, Duration poll, Upkeep upkeep) {
  public NodeConfig(NodeName name, boolean mayLead, Duration poll) {
    this(name, mayLead, poll, Upkeep.DEFAULT);
  }
}
