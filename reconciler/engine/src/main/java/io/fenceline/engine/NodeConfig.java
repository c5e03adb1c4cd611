package io.fenceline.engine;

import io.fenceline.core.plan.NodeName;
import java.time.Duration;

/**
 * How a node is set up.
 *
 * @param poll how often the leader reads the repository
 */
public record NodeConfig(NodeName name, boolean mayLead, Duration poll) {}
