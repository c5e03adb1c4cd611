package io.fenceline.core.judge;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.command.Next;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.plan.PlanName;
import io.fenceline.driver.Ability;
import java.util.ArrayList;
import java.util.List;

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
    return obstacles;
  }
}
