package io.fenceline.app.support;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.engine.api.NodeApi;
import java.util.List;
import java.util.function.Consumer;

/** Goes through every plan's status. */
public interface EachPlan {
  int PAGE = 500;

  void visit(Consumer<PlanStatus> visitor);

  /** From a node's mirror, on the caller's thread, with one page of them in memory. */
  static EachPlan of(NodeApi node) {
    return visitor -> {
      PlanName after = null;
      do {
        List<PlanStatus> page = node.statuses(after, PAGE);
        page.forEach(visitor);
        after = page.isEmpty() ? null : page.get(page.size() - 1).plan();
      } while (after != null);
    };
  }
}
