package io.fenceline.engine.api;

import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import io.fenceline.engine.port.Diagnosis;
import io.fenceline.engine.port.StoreLayout;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the nodes found of the store and of some plans' devices.
 *
 * @param store null for an embedded store
 * @param plans the first few of those asked for; none if the nodes could not be asked
 * @param last the last name that was dealt with, if others are left
 * @param hosts the addresses of each node that answered
 * @param unasked why the nodes could not be asked
 */
public record Examination(
    @Nullable StoreLayout store,
    List<Plan> plans,
    @Nullable PlanName last,
    Map<NodeName, List<String>> hosts,
    List<Row> rows,
    @Nullable String unasked) {
  /**
   * One target, from one node that may have to work it.
   *
   * @param diagnosis null if the node gave none
   */
  public record Row(
      Plan plan, Site site, Target target, NodeName node, @Nullable Diagnosis diagnosis) {}
}
