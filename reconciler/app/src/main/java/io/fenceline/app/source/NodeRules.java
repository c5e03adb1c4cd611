package io.fenceline.app.source;

import io.fenceline.core.evidence.Toolkit;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Refuses a driver that a node would need and does not have. */
final class NodeRules {
  private NodeRules() {}

  static void check(
      List<FileReading> readings,
      List<Plan> stored,
      Map<NodeName, Toolkit> nodes,
      Problems problems) {
    Map<PlanName, Plan> inForce =
        stored.stream().collect(Collectors.toMap(Plan::name, Function.identity()));
    for (PlanDraft draft :
        readings.stream().flatMap(reading -> reading.plans().stream()).toList()) {
      Plan plan = draft.plan();
      for (PlanDraft.Claim claim : draft.claims()) {
        if (plan != null && !problems.isFull()) {
          Site site = plan.site(claim.seat().site());
          Target target = site.target(claim.target()).orElseThrow();
          Toolkit.lacking(nodes, plan, site, target).stream()
              .filter(node -> !lackedAlready(node, target, inForce.get(plan.name()), nodes))
              .forEach(
                  node ->
                      problems.add(
                          draft,
                          claim.at(),
                          Toolkit.complaint(node, target) + "; " + Toolkit.mend(node)));
        }
      }
    }
  }

  /** A node that lost a driver must not stop commits that have nothing to do with it. */
  private static boolean lackedAlready(
      NodeName node, Target target, @Nullable Plan inForce, Map<NodeName, Toolkit> nodes) {
    return inForce != null
        && inForce.sites().values().stream()
            .anyMatch(
                site ->
                    site.targets().stream()
                        .filter(old -> old.driver().equals(target.driver()))
                        .anyMatch(
                            old -> Toolkit.lacking(nodes, inForce, site, old).contains(node)));
  }
}
