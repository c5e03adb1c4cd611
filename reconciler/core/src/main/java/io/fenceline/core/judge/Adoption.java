package io.fenceline.core.judge;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.command.Next;
import io.fenceline.core.evidence.Facts;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.evidence.Toolkit;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import io.fenceline.driver.Ability;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What a new plan waits for. */
public final class Adoption {
  private Adoption() {}

  public static List<Finding> obstacles(Situation situation) {
    PlanName plan = situation.name();
    List<Finding> obstacles = new ArrayList<>();
    situation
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
    for (SiteEvidence site : situation.allSites()) {
      boolean owner = site.name().equals(situation.plan().initialOwner());
      if (site.nodeIsSilent()) {
        obstacles.add(Troubles.silentNode(site.site()));
      } else if (!owner && !site.verdict().isFenced()) {
        obstacles.add(
            new Finding(
                Code.PENDING,
                site.name(),
                "adoption fences nobody, and waits for %s to read FENCED (%s)"
                    .formatted(
                        site.name(), String.join("; ", site.describe(site.site().provers()))),
                "if it should not be running: "
                    + (situation.plan().observesOnly()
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
    obstacles.addAll(missingDrivers(situation));
    return obstacles;
  }

  /** A commit is refused for these, unless the node had not reported when it was accepted. */
  public static List<Finding> missingDrivers(Situation situation) {
    Map<NodeName, Toolkit> nodes = Facts.toolkits(situation.facts().nodes());
    List<Finding> missing = new ArrayList<>();
    for (Site site : situation.plan().sites().values()) {
      for (Target target : site.targets()) {
        for (NodeName node : Toolkit.lacking(nodes, situation.plan(), site, target)) {
          missing.add(
              new Finding(
                  Code.DEVICE_FAILING,
                  site.name(),
                  Toolkit.complaint(node, target),
                  Toolkit.mend(node)));
        }
      }
    }
    return missing.stream().distinct().toList();
  }
}
