package io.fenceline.core.planchange;

import io.fenceline.model.plan.SettingKinds;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds the changes to a site after which it could be taken as fenced while it runs. */
final class FenceChanges {
  private FenceChanges() {}

  /** Each completes "it …". */
  static List<String> weakening(Site before, Site after) {
    List<String> changes = new ArrayList<>();
    for (Target fence : before.requiredFences()) {
      String label = "the required fence " + before.name() + "/" + fence.name();
      Target later = successor(fence, after).orElse(null);
      if (later == null) {
        changes.add("drops " + label);
      } else if (!later.required()) {
        changes.add("makes " + label + " optional");
      } else if (!later.device().equals(fence.device()) || !later.driver().equals(fence.driver())) {
        changes.add("points " + label + " at another device");
      } else if (later.level() != fence.level()
          || later.layer() != fence.layer()
          || later.runOn() != fence.runOn()) {
        changes.add("changes the level, layer or place of " + label);
      } else if (!SettingKinds.decidingProof(fence).equals(SettingKinds.decidingProof(later))) {
        changes.add("changes the settings of " + label);
      }
    }
    // Any one level is proof, so a new one is a way around all the others.
    after.levels().stream()
        .filter(level -> before.levels(level.number()).isEmpty())
        .forEach(level -> changes.add("adds level " + level.number() + " to " + before.name()));
    if (!after.node().equals(before.node())) {
      changes.add("hands " + before.name() + " to node " + after.node());
    }
    if (after.leaseGated() && !before.leaseGated()) {
      changes.add("takes it on trust that a reboot leaves " + before.name() + " stopped");
    }
    return changes;
  }

  /** The fence of the same name or, if it was renamed, of the same device. */
  private static Optional<Target> successor(Target fence, Site after) {
    return after
        .target(fence.name())
        .filter(Target::isFence)
        .or(
            () ->
                after.fences().stream()
                    .filter(each -> each.device().equals(fence.device()))
                    .findFirst());
  }
}
