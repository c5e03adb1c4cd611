package io.fenceline.engine.api;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.plan.NodeName;
import java.util.HashSet;
import java.util.Set;

/** Finds the nodes whose sites are all decommissioned, and whose silence is therefore expected. */
public final class DecommissionedNodes {
  private final Set<NodeName> named = new HashSet<>();
  private final Set<NodeName> needed = new HashSet<>();

  public void add(PlanStatus plan) {
    plan.sites()
        .values()
        .forEach(site -> (site.decommissioned() ? named : needed).add(site.node()));
  }

  /** Among the plans that were added. */
  public Set<NodeName> nodes() {
    Set<NodeName> nodes = new HashSet<>(named);
    nodes.removeAll(needed);
    return nodes;
  }
}
