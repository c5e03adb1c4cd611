package io.fenceline.core.sharedpower;

import io.fenceline.core.failover.OwnerChange;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PlanState;
import java.util.List;

/**
 * The shared power devices from which a node's sites may be serving a plan. The node keeps them in
 * its journal, so that another plan's self-fence does not power this plan off.
 */
public final class SharedPowerInUse {
  private SharedPowerInUse() {}

  public static List<String> devices(PlanState state, NodeName node) {
    return state.plan().sites().values().stream()
        .filter(site -> site.node().equals(node) && mayBeServing(state, site))
        .flatMap(site -> site.fences().stream())
        .filter(Target::isShared)
        .map(Target::device)
        .toList();
  }

  /**
   * The site may be serving without its node knowing: a node that is cut off does not learn that
   * its site was granted the plan, nor that a planned failover away from it was turned back.
   */
  private static boolean mayBeServing(PlanState state, Site site) {
    Operation operation = state.operation();
    return state.isOwner(site.name())
        || state.isDestination(site.name())
        || (operation != null && OwnerChange.of(operation).handsOver(site.name()));
  }
}
