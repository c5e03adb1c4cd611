package io.fenceline.core.sharedpower;

import io.fenceline.core.failover.OwnerChange;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PlanState;
import java.util.List;

/** Which shared power fences a plan keeps its node from firing for another plan's self-fence. */
public final class SharedPowerInUse {
  private SharedPowerInUse() {}

  /** The identities of those devices, for the node's journal. */
  public static List<String> devices(PlanState state, NodeName node) {
    return state.plan().sites().values().stream()
        .filter(site -> site.node().equals(node) && mayBeServing(state, site))
        .flatMap(site -> site.fences().stream())
        .filter(Target::isShared)
        .map(Target::device)
        .toList();
  }

  /**
   * A node that is cut off does not hear of its grant, nor of a planned failover's turning back.
   */
  private static boolean mayBeServing(PlanState state, Site site) {
    Operation operation = state.operation();
    return state.isOwner(site.name())
        || state.isDestination(site.name())
        || (operation != null && OwnerChange.of(operation).handsOver(site.name()));
  }
}
