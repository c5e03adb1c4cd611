package io.fenceline.core.failover;

import io.fenceline.core.kernel.Facts;
import io.fenceline.core.kernel.Findings;
import io.fenceline.core.kernel.NodeDrivers;
import io.fenceline.core.kernel.PlanContext;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.driver.Ability;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Next;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What a new plan waits for. */
public final class Adoption {
  private Adoption() {}

  public static List<Finding> obstacles(PlanContext context) {
    PlanName plan = context.name();
    List<Finding> obstacles = new ArrayList<>();
    context
        .facts()
        .takenDevices()
        .forEach(
            (device, holder) ->
                obstacles.add(
                    new Finding(
                        Code.PENDING,
                        null,
                        "plan " + holder + " still has the device " + device,
                        Next.status(holder))));
    for (SiteEvidence site : context.allSites()) {
      boolean owner = site.name().equals(context.plan().initialOwner());
      if (site.nodeIsSilent()) {
        obstacles.add(Findings.silentNode(site.site()));
      } else if (!owner && !site.verdict().isFenced()) {
        obstacles.add(
            new Finding(
                Code.PENDING,
                site.name(),
                "adoption fences nobody, and waits for %s to read FENCED (%s)"
                    .formatted(
                        site.name(),
                        String.join("; ", site.describe(site.site().requiredFences()))),
                "if it should not be running: "
                    + (context.plan().observesOnly()
                        ? "stop it, then: " + Next.check(plan, site.name())
                        : Next.fence(plan, site.name()))));
      } else if (!owner
          && site.site().workloads(Ability.READINESS).stream()
              .anyMatch(workload -> site.of(workload).trusted() == null)) {
        obstacles.add(
            new Finding(
                Code.PENDING,
                site.name(),
                site.name() + "'s readiness has not been read yet",
                Next.check(plan, site.name())));
      }
    }
    obstacles.addAll(missingDrivers(context));
    return obstacles;
  }

  /** A commit is refused for these, unless the node had not reported when it was accepted. */
  public static List<Finding> missingDrivers(PlanContext context) {
    Map<NodeName, NodeDrivers> nodes = Facts.driversByNode(context.facts().nodes());
    List<Finding> missing = new ArrayList<>();
    for (Site site : context.plan().sites().values()) {
      for (Target target : site.targets()) {
        for (NodeName node : NodeDrivers.nodesLackingDriver(nodes, context.plan(), site, target)) {
          missing.add(
              new Finding(
                  Code.DEVICE_FAILING,
                  site.name(),
                  NodeDrivers.missingDriverMessage(node, target),
                  NodeDrivers.missingDriverFix(node)));
        }
      }
    }
    return missing.stream().distinct().toList();
  }
}
