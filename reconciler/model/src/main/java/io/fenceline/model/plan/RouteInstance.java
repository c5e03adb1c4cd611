package io.fenceline.model.plan;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A route as one node runs it. A route that runs at every site has an instance for each.
 *
 * @param site {@link #NO_SITE} for any other route
 * @param node null for the leader
 */
public record RouteInstance(ClientRoute route, SiteName site, @Nullable NodeName node) {
  /** No plan can give a site this name. */
  public static final SiteName NO_SITE = new SiteName("_any");

  public static List<RouteInstance> of(Plan plan) {
    List<RouteInstance> instances = new ArrayList<>();
    for (ClientRoute route : plan.routes()) {
      if (route.runsAtEverySite()) {
        plan.sites()
            .values()
            .forEach(site -> instances.add(new RouteInstance(route, site.name(), site.node())));
      } else {
        instances.add(new RouteInstance(route, NO_SITE, route.node()));
      }
    }
    return instances;
  }

  public static String id(TargetName route, SiteName site) {
    return "route~" + route + "~" + site;
  }

  /** Its key among the plan's reports and calls. */
  public String id() {
    return id(route.name(), site);
  }
}
