package io.fenceline.engine.api;

import io.fenceline.engine.port.Diagnosis;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the nodes found of the store and of some plans' devices.
 *
 * @param store null for an embedded store
 * @param plans the first few of those asked for; none if the nodes could not be asked
 * @param lastPlan the last plan that was diagnosed, if others are left for another call
 * @param nodeAddresses the addresses of each node that answered
 * @param whyNotAsked why the nodes could not be asked
 */
public record DiagnosisResults(
    @Nullable StoreLayout store,
    List<Plan> plans,
    @Nullable PlanName lastPlan,
    Map<NodeName, List<String>> nodeAddresses,
    List<Row> rows,
    @Nullable String whyNotAsked) {
  /**
   * One target, from one node that may have to operate it.
   *
   * @param diagnosis null if the node gave none
   */
  public record Row(
      Plan plan, Site site, Target target, NodeName node, @Nullable Diagnosis diagnosis) {}
}
