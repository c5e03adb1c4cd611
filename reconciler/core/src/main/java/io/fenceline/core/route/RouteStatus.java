package io.fenceline.core.route;

import io.fenceline.kernel.PlanContext;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.ClientRoute;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.RouteInstance;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.RouteReport;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One route, as its node last reported it.
 *
 * @param node null if the leader or every site's node runs it
 * @param pointsAt the site that gets its clients; null if that is none, or is not known
 * @param held whether it is keeping clients waiting
 * @param problem why it could not be read or changed
 */
public record RouteStatus(
    String driver,
    @Nullable NodeName node,
    @Nullable SiteName pointsAt,
    boolean held,
    @Nullable String problem) {

  public static Map<TargetName, RouteStatus> of(PlanContext context) {
    Map<TargetName, RouteStatus> routes = new LinkedHashMap<>();
    for (RouteInstance instance : instances(context)) {
      ClientRoute route = instance.route();
      Optional<RouteReport> last =
          Optional.ofNullable(context.state().routing().reports().get(instance.id()));
      RouteStatus status =
          new RouteStatus(
              route.driver(),
              route.node(),
              // A site that is down has lost what was on its host, and cannot report that.
              last.filter(
                      report ->
                          !route.runsAtEverySite() || context.state().isOwner(instance.site()))
                  .map(RouteReport::pointsAt)
                  .orElse(null),
              last.filter(report -> report.held() && report.problem() == null).isPresent(),
              problem(context, instance).orElse(null));
      routes.merge(route.name(), status, RouteStatus::and);
    }
    return routes;
  }

  /** A finding for each route that cannot be read or changed. None of them prevents a failover. */
  public static List<Finding> attention(PlanContext context) {
    List<Finding> findings = new ArrayList<>();
    for (RouteInstance instance : instances(context)) {
      String where = instance.node() == null ? "the leader" : "node " + instance.node();
      problem(context, instance)
          .map(
              problem ->
                  new Finding(
                      Finding.Code.ROUTE_FAILING,
                      instance.route().runsAtEverySite() ? instance.site() : null,
                      "clients of the route %s may not reach the primary: %s"
                          .formatted(instance.route().name(), problem),
                      Remedy.manual(
                          "fix that on "
                              + where
                              + ", or correct the route in Git; it is then tried again by itself")))
          .ifPresent(findings::add);
    }
    return findings;
  }

  /** Where it points, as a phrase for people. */
  public String describe() {
    return (pointsAt == null ? "not known to point at any site" : "points at " + pointsAt)
        + (held ? ", holding clients" : "")
        + (problem == null ? "" : ", FAILING");
  }

  private static List<RouteInstance> instances(PlanContext context) {
    return context.state().phase() == Phase.RETIRED ? List.of() : RouteInstance.of(context.plan());
  }

  /** A site whose node is silent has a finding of its own. */
  private static Optional<String> problem(PlanContext context, RouteInstance instance) {
    if (context.isLive(instance.node())) {
      return RouteTargets.currentReport(context.state(), instance).map(RouteReport::problem);
    }
    return instance.route().runsAtEverySite()
        ? Optional.empty()
        : Optional.of(
            "its node "
                + instance.node()
                + " is not sending heartbeats, so it would not follow a failover");
  }

  private RouteStatus and(RouteStatus other) {
    return new RouteStatus(
        driver,
        node,
        pointsAt == null ? other.pointsAt : pointsAt,
        held || other.held,
        problem == null ? other.problem : problem);
  }
}
