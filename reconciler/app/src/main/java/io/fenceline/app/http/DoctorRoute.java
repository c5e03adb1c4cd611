package io.fenceline.app.http;

import io.fenceline.app.doctor.Checkup;
import io.fenceline.app.doctor.Decommissioned;
import io.fenceline.app.support.DecommissionedNodes;
import io.fenceline.app.support.EachPlan;
import io.fenceline.app.tokens.Role;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Selector;
import io.fenceline.engine.api.NodeApi;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One page of the doctor's report. It calls devices, so it is an operator's POST. */
final class DoctorRoute {
  private final NodeApi node;
  private final Router router;
  private volatile @Nullable Set<NodeName> decommissionedNodes;

  DoctorRoute(NodeApi node, Router router) {
    this.node = node;
    this.router = router;
  }

  void add() {
    router.post("/api/v1/doctor", Role.OPERATOR, (context, token) -> examine(context));
  }

  private void examine(Context context) {
    Query query = Query.of(context, "plan", "selector", "cursor");
    Body.of(context, List.of());
    List<PlanName> plans = chosen(query);
    Decommissioned gone =
        new Decommissioned(node::status, decommissionedNodes(query.name("cursor").isEmpty()));
    router.later(
        context,
        () -> node.examine(plans),
        found -> context.json(Checkup.of(node.cluster(), found, gone)));
  }

  /** Finding them takes every plan's status, so a run's later pages reuse its first page's. */
  private Set<NodeName> decommissionedNodes(boolean firstPage) {
    Set<NodeName> nodes = decommissionedNodes;
    if (nodes == null || firstPage) {
      DecommissionedNodes found = new DecommissionedNodes();
      if (node.cluster().nodes().stream().anyMatch(each -> !each.live())) {
        EachPlan.of(node).visit(found::add);
      }
      nodes = found.nodes();
      decommissionedNodes = nodes;
    }
    return nodes;
  }

  private List<PlanName> chosen(Query query) {
    Selector selector = Selections.of(query);
    PlanName cursor = query.name("cursor").map(PlanName::new).orElse(null);
    PlanName only = query.name("plan").map(PlanName::new).orElse(null);
    List<NodeApi.Listed> plans =
        node.listing(null)
            .filter(plan -> !plan.retired() && (only == null || plan.name().equals(only)))
            .toList();
    // Without quorum the list may be old or empty, and the report is of the store alone.
    if (node.cluster().quorum()) {
      if (only != null && plans.isEmpty()) {
        throw Problem.noSuchPlan(only);
      }
      Optional<String> noMatch =
          query.text("selector").flatMap(given -> Selections.noMatch(plans, selector));
      if (noMatch.isPresent()) {
        throw new Problem(HttpStatus.NOT_FOUND, noMatch.get());
      }
    }
    return Selections.after(cursor, plans, selector);
  }
}
