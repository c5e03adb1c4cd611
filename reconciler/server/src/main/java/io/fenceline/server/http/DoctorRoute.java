package io.fenceline.server.http;

import io.fenceline.engine.api.DecommissionedNodes;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.PlanStatusPager;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.server.auth.TokenRole;
import io.fenceline.server.doctor.DecommissionedSites;
import io.fenceline.server.doctor.DoctorReport;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One page of the doctor's report. It calls devices, so it is an operator's POST. */
final class DoctorRoute {
  private final NodeApi node;
  private final DriverCatalog drivers;
  private final Router router;
  private volatile @Nullable Set<NodeName> decommissionedNodes;

  DoctorRoute(NodeApi node, DriverCatalog drivers, Router router) {
    this.node = node;
    this.drivers = drivers;
    this.router = router;
  }

  void add() {
    router.post("/api/v1/doctor", TokenRole.OPERATOR, (context, token) -> examine(context));
  }

  private void examine(Context context) {
    QueryParameters query = QueryParameters.of(context, "plan", "selector", "cursor");
    RequestBodies.of(context, List.of());
    List<PlanName> plans = selectedPlans(query);
    DecommissionedSites gone =
        new DecommissionedSites(node::status, decommissionedNodes(query.name("cursor").isEmpty()));
    router.respondAsync(
        context,
        () -> node.diagnose(plans),
        found -> context.json(DoctorReport.of(node.cluster(), found, gone, drivers)));
  }

  /** Finding them takes every plan's status, so a run's later pages reuse its first page's. */
  private Set<NodeName> decommissionedNodes(boolean firstPage) {
    Set<NodeName> nodes = decommissionedNodes;
    if (nodes == null || firstPage) {
      DecommissionedNodes found = new DecommissionedNodes();
      if (node.cluster().nodes().stream().anyMatch(each -> !each.live())) {
        PlanStatusPager.of(node).forEach(found::add);
      }
      nodes = found.nodes();
      decommissionedNodes = nodes;
    }
    return nodes;
  }

  private List<PlanName> selectedPlans(QueryParameters query) {
    Selector selector = SelectorParameter.of(query);
    PlanName cursor = query.name("cursor").map(PlanName::new).orElse(null);
    PlanName only = query.name("plan").map(PlanName::new).orElse(null);
    List<NodeApi.ListedPlan> plans =
        node.listing(null)
            .filter(plan -> !plan.retired() && (only == null || plan.name().equals(only)))
            .toList();
    // Without quorum the list may be old or empty, and the report is of the store alone.
    if (node.cluster().quorum()) {
      if (only != null && plans.isEmpty()) {
        throw ProblemException.noSuchPlan(only);
      }
      Optional<String> noMatch =
          query
              .text("selector")
              .flatMap(given -> SelectorParameter.explainIfNoMatch(plans, selector));
      if (noMatch.isPresent()) {
        throw new ProblemException(HttpStatus.NOT_FOUND, noMatch.get());
      }
    }
    return SelectorParameter.after(cursor, plans, selector);
  }
}
