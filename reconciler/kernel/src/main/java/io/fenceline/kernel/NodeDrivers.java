package io.fenceline.kernel;

import io.fenceline.driver.Place;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The drivers and the heap that a node has, from its heartbeat.
 *
 * @param mayLead whether it can become the leader. False for a silent node, which may never return
 * @param heapMib null if it does not say, or has been silent for so long that it may be gone
 */
public record NodeDrivers(boolean mayLead, Set<String> drivers, @Nullable Integer heapMib) {
  /**
   * The nodes that need a target's driver and do not have it. A node that may lead needs every
   * driver, because it validates all plans.
   */
  public static List<NodeName> nodesLackingDriver(
      Map<NodeName, NodeDrivers> nodes, Plan plan, Site site, Target target) {
    boolean runsAtSite =
        target.runOn() == Place.SITE
            || target.unfenceOn() == Place.SITE
            || plan.fencing().selfFence().enabled();
    return nodes.entrySet().stream()
        .filter(node -> !node.getValue().drivers().contains(target.driver()))
        .filter(
            node -> node.getValue().mayLead() || (runsAtSite && node.getKey().equals(site.node())))
        .map(Map.Entry::getKey)
        .sorted()
        .toList();
  }

  public static String missingDriverMessage(NodeName node, Target target) {
    return "node " + node + " has no driver named " + target.driver();
  }

  public static String missingDriverFix(NodeName node) {
    return "put its jar in " + node + "'s --plugin-dir or upgrade that node, and restart it";
  }
}
