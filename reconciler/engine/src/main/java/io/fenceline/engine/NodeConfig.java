package io.fenceline.engine;

import io.fenceline.core.plan.NodeName;
import io.fenceline.engine.api.Upkeep;
import io.fenceline.engine.records.Report;
import java.time.Duration;

/**
 * How a node is set up.
 *
 * @param poll how often the leader reads the repository
 * @param reportEvery at most {@link Report#INTERVAL}
 */
public record NodeConfig(
    NodeName name, boolean mayLead, Duration poll, Upkeep upkeep, Duration reportEvery) {
  public NodeConfig(NodeName name, boolean mayLead, Duration poll, Upkeep upkeep) {
    this(name, mayLead, poll, upkeep, Report.INTERVAL);
  }

  public NodeConfig(NodeName name, boolean mayLead, Duration poll) {
    this(name, mayLead, poll, Upkeep.DEFAULT);
  }
}
