package io.fenceline.plans.validation;

import io.fenceline.kernel.NodeDrivers;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.document.ParsedFile;
import io.fenceline.plans.document.ParsedPlan;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Refuses a driver that a node would need and does not have. */
public final class NodeDriverRules {
  private NodeDriverRules() {}

  public static void check(
      List<ParsedFile> readings,
      List<Plan> stored,
      Map<NodeName, NodeDrivers> nodes,
      RepositoryProblems problems) {
    Map<PlanName, Plan> inForce =
        stored.stream().collect(Collectors.toMap(Plan::name, Function.identity()));
    for (ParsedPlan draft :
        readings.stream().flatMap(reading -> reading.plans().stream()).toList()) {
      Plan plan = draft.plan();
      for (ParsedPlan.DeviceClaim deviceClaim : draft.claims()) {
        if (plan != null && !problems.isFull()) {
          Site site = plan.site(deviceClaim.location().site());
          Target target = site.target(deviceClaim.target()).orElseThrow();
          NodeDrivers.nodesLackingDriver(nodes, plan, site, target).stream()
              .filter(node -> !lackedAlready(node, target, inForce.get(plan.name()), nodes))
              .forEach(
                  node ->
                      problems.add(
                          draft,
                          deviceClaim.at(),
                          NodeDrivers.missingDriverMessage(node, target)
                              + "; "
                              + NodeDrivers.missingDriverFix(node)));
        }
      }
    }
  }

  /**
   * Whether the plan in force already needs this driver on this node. That is not reported, or a
   * node that lost a driver would block every commit.
   */
  private static boolean lackedAlready(
      NodeName node, Target target, @Nullable Plan inForce, Map<NodeName, NodeDrivers> nodes) {
    return inForce != null
        && inForce.sites().values().stream()
            .anyMatch(
                site ->
                    site.targets().stream()
                        .filter(old -> old.driver().equals(target.driver()))
                        .anyMatch(
                            old ->
                                NodeDrivers.nodesLackingDriver(nodes, inForce, site, old)
                                    .contains(node)));
  }
}
