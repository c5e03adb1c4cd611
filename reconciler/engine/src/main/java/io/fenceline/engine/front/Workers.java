package io.fenceline.engine.front;

import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import io.fenceline.driver.Place;
import io.fenceline.engine.mirror.Roster;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The nodes that may have to work a target, and so are asked whether they can. */
final class Workers {
  private Workers() {}

  /** A site's own node runs even the leader's targets when it fences itself. */
  static Set<NodeName> of(Roster roster, Plan plan, Site site, Target target, List<Place> places) {
    Set<NodeName> nodes = new TreeSet<>();
    if (places.contains(Place.LEADER)) {
      roster.reports().entrySet().stream()
          .filter(report -> report.getValue().value().mayLead())
          .forEach(report -> nodes.add(report.getKey()));
    }
    if (places.contains(Place.SITE) || (target.isFence() && plan.fencing().selfFence().enabled())) {
      nodes.add(site.node());
    }
    return nodes;
  }
}
