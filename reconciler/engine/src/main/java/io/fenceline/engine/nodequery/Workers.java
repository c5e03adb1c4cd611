package io.fenceline.engine.nodequery;

import io.fenceline.driver.Place;
import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The nodes that may have to work a target, and so are asked whether they can. */
final class Workers {
  private Workers() {}

  /** A site's own node runs even the leader's targets when it fences itself. */
  static Set<NodeName> of(
      ClusterMembers members, Plan plan, Site site, Target target, List<Place> places) {
    Set<NodeName> nodes = new TreeSet<>();
    if (places.contains(Place.LEADER)) {
      members.heartbeats().entrySet().stream()
          .filter(report -> report.getValue().value().mayLead())
          .forEach(report -> nodes.add(report.getKey()));
    }
    if (places.contains(Place.SITE) || (target.isFence() && plan.fencing().selfFence().enabled())) {
      nodes.add(site.node());
    }
    return nodes;
  }
}
