package io.fenceline.server.http;

import io.fenceline.api.ApiRequest;
import io.fenceline.engine.api.DecommissionedNodes;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.PlanStatusPager;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.server.doctor.DecommissionedSites;
import io.fenceline.server.doctor.DoctorReport;
import io.fenceline.server.doctor.ExpiryChecks;
import io.javalin.http.Context;
import java.time.Instant;
import java.util.List;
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
    UrlParameters url = UrlParameters.of(context, "plan", "selector", "cursor");
    RequestBodies.json(context, ApiRequest.Empty.class);
    List<PlanName> plans = selectedPlans(url);
    DecommissionedSites gone =
        new DecommissionedSites(node::status, decommissionedNodes(url.text("cursor").isEmpty()));
    router.respondAsync(
        context,
        () -> node.diagnose(plans),
        found ->
            context.json(
                DoctorReport.of(node.cluster(), found, gone, drivers)
                    .with(ExpiryChecks.check(node.credentials(), Instant.now()))));
  }

  /**
   * Finding these nodes takes the status of every plan, so it is done for the first page of a run
   * and reused for the later pages.
   */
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

  private List<PlanName> selectedPlans(UrlParameters url) {
    PlanSelection selection = PlanSelection.of(url);
    List<NodeApi.ListedPlan> plans = node.listing(null).filter(plan -> !plan.retired()).toList();
    // Without quorum the list may be old or empty, and the report covers only the store.
    if (node.cluster().quorum() && (selection.only() != null || url.text("selector").isPresent())) {
      selection.requireMatch(plans);
    }
    return selection.remaining(plans.stream()).toList();
  }
}
