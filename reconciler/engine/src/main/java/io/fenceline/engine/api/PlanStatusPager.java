package io.fenceline.engine.api;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.plan.PlanName;
import java.util.List;
import java.util.function.Consumer;

/** Goes through every plan's status. */
public interface PlanStatusPager {
  int PAGE_SIZE = 500;

  void forEach(Consumer<PlanStatus> visitor);

  /** From a node's mirror, on the caller's thread, with one page of them in memory. */
  static PlanStatusPager of(NodeApi node) {
    return visitor -> {
      PlanName after = null;
      do {
        List<PlanStatus> page = node.statuses(after, PAGE_SIZE);
        page.forEach(visitor);
        after = page.isEmpty() ? null : page.get(page.size() - 1).plan();
      } while (after != null);
    };
  }
}
