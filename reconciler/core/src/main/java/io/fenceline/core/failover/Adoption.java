package io.fenceline.core.failover;

import io.fenceline.driver.Ability;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.NodeDrivers;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Consent;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.ShieldGuard;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Gives a new plan to its initial owner. Adoption fences nobody, so it waits until every other site
 * reads as fenced. This rule starts the operation, and withdraws it if that stops being so.
 */
public final class Adoption implements Rule {
  @Override
  public void apply(Draft draft) {
    if (draft.state().phase() != Phase.PENDING) {
      return;
    }
    SiteName owner = draft.plan().initialOwner();
    Operation operation = draft.state().operation();
    if (!obstacles(draft).isEmpty()) {
      draft.setOperation(null);
    } else if (operation == null
        || !operation.to().equals(owner)
        || draft.predatesOutage(operation.stageBegan())) {
      Origin origin = draft.ownOrigin("adopt", "a new plan");
      draft.setOperation(
          Operation.begin(origin, Operation.Kind.ADOPTION, owner, Consent.NONE, draft.now()));
    }
  }

  /** This only waits for fresh readings. If one is bad, {@link #apply} withdraws the operation. */
  static StepResult verifyOthersFenced(Draft draft, Operation operation) {
    SiteEvidence owner = draft.at(operation.to());
    Tick since = operation.stageBegan();
    boolean read = draft.awaitReadings(owner, owner.site().shields(), since);
    read &= PromotionSteps.awaitProofs(draft, draft.othersThan(owner.name()), since);
    read &= GrantSteps.awaitProbes(draft, operation, since);
    return StepResult.doneIf(read && !owner.isBeingFenced());
  }

  static StepResult grantFirstGeneration(Draft draft, Operation operation) {
    draft.endTask(operation.to(), HistoryEntry.Event.FAILED, "superseded by the adoption");
    // A shield that is found up is not simply lowered. It needs the same checks as after a
    // failover.
    SiteEvidence owner = draft.at(operation.to());
    if (owner.site().shields().stream()
        .anyMatch(shield -> owner.isUp(shield) && !ShieldGuard.NOT_NEEDED.requires(shield))) {
      draft.update(state -> state.withGuard(ShieldGuard.NEEDED));
    }
    new Ledger(draft).grant(operation, site -> false);
    return StepResult.DONE;
  }

  /** What a new plan waits for. The status shows these. */
  public static List<Finding> obstacles(PlanContext context) {
    PlanName plan = context.name();
    List<Finding> obstacles = new ArrayList<>();
    context
        .facts()
        .takenDevices()
        .forEach((device, holder) -> obstacles.add(FailoverRefusals.deviceTaken(device, holder)));
    for (SiteEvidence site : context.allSites()) {
      boolean owner = site.name().equals(context.plan().initialOwner());
      if (site.nodeIsSilent()) {
        obstacles.add(Findings.silentNode(site.site()));
      } else if (!owner && !site.verdict().isFenced()) {
        obstacles.add(FailoverRefusals.adoptionAwaitsFence(context, site));
      } else if (!owner
          && site.site().workloads(Ability.READINESS).stream()
              .anyMatch(workload -> site.of(workload).trusted() == null)) {
        obstacles.add(FailoverRefusals.readinessUnread(plan, site.name()));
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
          missing.add(FailoverRefusals.missingDriver(node, site.name(), target));
        }
      }
    }
    return missing.stream().distinct().toList();
  }
}
