package io.fenceline.core.status;

import io.fenceline.core.failover.Adoption;
import io.fenceline.core.kernel.Facts;
import io.fenceline.core.kernel.Findings;
import io.fenceline.core.kernel.PlanContext;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.kernel.StandbyReadiness;
import io.fenceline.core.standby.StandbySteps;
import io.fenceline.core.startgate.OwnerRestart;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.DecommissionRecord;
import io.fenceline.model.state.Exposure;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import io.fenceline.model.state.TimedMark;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What an operator should look at, the most pressing first. */
final class AttentionList {
  private AttentionList() {}

  static List<Finding> of(PlanContext context) {
    PlanState state = context.state();
    PlanName plan = context.name();
    if (state.phase() == Phase.RETIRED) {
      return List.of(
          new Finding(
              Code.WRONG_STATE,
              null,
              plan + " is retired, and nothing is checked or enforced",
              Remedy.recover(plan)
                  .withAdvice("to bring it back, commit it without retired: true, then: ")));
    }
    List<Finding> list = new ArrayList<>(startGates(context));
    list.addAll(ownership(context));
    context.allSites().forEach(site -> list.addAll(exposure(context, site)));
    context.allSites().forEach(site -> list.addAll(shields(context, site)));

    if (state.phase().isSettled()) {
      context.nonOwners().forEach(site -> list.addAll(divergence(context, site)));
    }
    list.addAll(state.sync().held());
    Optional.ofNullable(state.sync().refusedMove()).ifPresent(list::add);
    if (state.sync().orphaned()) {
      list.add(
          new Finding(
              Code.ORPHANED,
              null,
              plan + " is gone from Git, and is still enforced",
              Remedy.manual("commit it again; to end it, with retired: true")));
    }
    Optional.ofNullable(state.automation().pause())
        .ifPresent(pause -> list.add(Findings.paused(plan, pause)));
    return list.stream().distinct().toList();
  }

  private static List<Finding> ownership(PlanContext context) {
    PlanState state = context.state();
    if (state.phase() == Phase.PENDING) {
      return Stream.concat(
              Adoption.obstacles(context).stream(),
              Stream.ofNullable(state.operation())
                  .flatMap(adoption -> adoption.obstacles().stream()))
          .toList();
    }
    if (state.phase() == Phase.FROZEN) {
      return List.of(Findings.frozen(context.name()));
    }
    if (state.operation() != null) {
      return state.operation().obstacles();
    }
    List<Finding> list = new ArrayList<>();
    Optional.ofNullable(state.automation().detection())
        .ifPresent(detection -> list.addAll(detection.obstacles()));
    context
        .owner()
        .ifPresent(
            owner -> {
              Target probe = owner.site().probe();
              if (owner.verdict().isFenced() || state.phase() == Phase.STOPPED) {
                list.add(
                    new Finding(
                        Code.OWNER_STOPPED,
                        owner.name(),
                        "the owner " + owner.name() + " is fenced, so nothing is serving",
                        Remedy.failover(context.name(), owner.name())
                            .withAdvice("to start it again: ")));
              } else if (!owner.closedNonPowerFences().isEmpty()) {
                list.add(
                    new Finding(
                        Code.OWNER_STOPPED,
                        owner.name(),
                        "the owner is partly fenced, and may not be serving: "
                            + String.join("; ", owner.describe(owner.closedNonPowerFences())),
                        Remedy.failover(context.name(), owner.name())
                            .withAdvice("to release it: ")));
              } else if (owner.nodeIsSilent()) {
                list.add(Findings.silentNode(owner.site()));
              } else {
                List<Target> watched =
                    probe != null
                            && owner.workloadIsActive()
                            && owner.probeWithStaleFailure().isEmpty()
                        ? StandbyReadiness.livenessTargets(owner.site())
                        : owner.site().workloads();
                watched.stream()
                    .filter(target -> isUnreadable(owner, target))
                    .forEach(
                        target ->
                            list.add(
                                target.equals(probe)
                                    ? new Finding(
                                        Code.PROBE_FAILING,
                                        owner.name(),
                                        owner.name()
                                            + "'s probe fails while its workload runs, so it would not prevent a false failover: "
                                            + owner.of(target).reading().detail(),
                                        Remedy.check(context.name(), owner.name())
                                            .withAdvice("mend the probe, then: "))
                                    : Findings.unreadable(context.name(), owner, target)));
              }
            });
    return list;
  }

  static boolean isUnreadable(SiteEvidence site, Target target) {
    return site.of(target).evidence() != null && site.of(target).reads(FenceState.UNKNOWN);
  }

  private static List<Finding> exposure(PlanContext context, SiteEvidence site) {
    PlanName plan = context.name();
    SiteName name = site.name();
    List<Finding> list = new ArrayList<>();
    DecommissionRecord decommission = site.state().decommission();
    if (decommission != null) {
      return List.of(
          new Finding(
              Code.DECOMMISSIONED,
              name,
              "%s was decommissioned by %s (%s). It is not proven fenced, so shields still refuse its networks and its fences are still tried"
                  .formatted(name, decommission.who(), decommission.reason()),
              Remedy.releaseNetwork(plan, name)
                  .withAdvice("nothing is needed; if one of its networks is reused: ")));
    }
    Exposure.Debt debt = site.exposure().debt();
    if (debt != null) {
      list.add(
          new Finding(
              Code.OWES_FENCE,
              name,
              name + " owes a fence",
              Remedy.fence(plan, name)
                  .withAdvice("it is retried until a proof is durable; to try now: ")));
      if (context.state().operation() == null && site.state().errand() == null) {
        list.add(
            Findings.unproven(
                site,
                site.site().levels(),
                debt.since(),
                List.of(
                    Remedy.fence(plan, name)
                        .withAdvice("bring its devices back, or mend them; then: "),
                    Remedy.decommission(plan, name).withAdvice("if it will never return: "))));
      }
    }
    if (site.exposure().driftSince() != null) {
      list.add(
          new Finding(
              Code.DRIFT,
              name,
              name + " was found not fenced, and does not own the plan",
              Findings.remediesForDrift(context, site)));
    }
    site.site().fences().stream()
        .filter(site::isMiswired)
        .forEach(
            target ->
                list.add(
                    new Finding(
                        Code.MISWIRED,
                        name,
                        name
                            + "/"
                            + target.name()
                            + " is wired to the wrong host: it names another host, or it read off while "
                            + name
                            + "'s workload ran. It is not fired, and proves nothing",
                        Remedy.approve(plan).withAdvice("commit the right device, then: "),
                        Remedy.manual(
                                "if it is the right one after all, this ends once its host is on")
                            .continuing())));
    TimedMark preparing = site.state().preparing();
    if (preparing != null) {
      list.add(
          new Finding(
              Code.PREPARING,
              name,
              name
                  + " is being prepared by "
                  + preparing.origin().who()
                  + ": "
                  + preparing.origin().why(),
              Remedy.endPrepare(plan, name)));
    }
    return list;
  }

  private static List<Finding> shields(PlanContext context, SiteEvidence site) {
    PlanState state = context.state();
    List<Finding> list = new ArrayList<>();
    if (state.operation() != null || !state.phase().isSettled() || context.plan().observesOnly()) {
      return list;
    }
    for (Target shield : site.site().shields()) {
      TargetState known = site.of(shield);
      boolean needed = state.isOwner(site.name()) && state.guard().requires(shield);
      if (needed
          && !site.nodeIsSilent()
          && !site.isUp(shield)
          && !(site.isChanging(shield)
              && known
                  .attempt(Action.FENCE)
                  .filter(attempt -> !attempt.is(Outcome.Kind.DONE))
                  .isEmpty())) {
        list.add(Findings.shieldDown(context.name(), site, shield, Tick.ZERO));
      } else if (!needed
          && known.reads(FenceState.FENCED)
          && known.ended(Action.FENCE).isBefore(known.ended(Action.UNFENCE))) {
        list.add(
            new Finding(
                Code.SHIELD_STUCK,
                site.name(),
                site.name()
                    + "'s shield will not come down ("
                    + Findings.describeFailure(site, shield, Action.UNFENCE, Tick.ZERO)
                    + ")",
                Remedy.check(context.name(), site.name()).withAdvice("mend it, then: ")));
      }
    }
    return list;
  }

  private static List<Finding> divergence(PlanContext context, SiteEvidence site) {
    if (site.state().errand() != null || StandbyReadiness.problems(context, site).isEmpty()) {
      return List.of();
    }
    return site.site().workloads().stream()
        .flatMap(workload -> site.of(workload).attempt(Action.STANDBY).stream())
        .filter(attempt -> attempt.is(Outcome.Kind.DIVERGED))
        .map(
            attempt ->
                StandbySteps.diverged(context.name(), site.name(), attempt.outcome().detail()))
        .toList();
  }

  private static List<Finding> startGates(PlanContext context) {
    List<Finding> list = new ArrayList<>();
    PlanName plan = context.name();
    SiteEvidence stopped =
        context.owner().filter(owner -> context.state().phase() == Phase.ACTIVE).orElse(null);
    Tick since = stopped == null ? null : OwnerRestart.stoppedAt(stopped).orElse(null);
    if (stopped != null && since != null) {
      for (SiteEvidence other : OwnerRestart.otherPrimaries(context, since)) {
        list.add(
            new Finding(
                Code.OWNER_STOPPED,
                stopped.name(),
                "the owner %s is not running, and is not started while %s reads as a primary"
                    .formatted(stopped.name(), other.name()),
                Findings.remediesForDrift(context, other)));
      }
    }
    for (SiteEvidence site : context.allSites()) {
      Facts.NodeFacts node = context.facts().nodes().get(site.site().node());
      String problem = node == null || !node.isLive() ? null : node.gateProblems().get(plan);
      if (problem != null) {
        list.add(
            new Finding(
                Code.START_GATE_FAILING,
                site.name(),
                "node %s cannot manage the start gate, which keeps an old primary from starting after a reboot: %s"
                    .formatted(site.site().node(), problem),
                Remedy.manual("fix the cause on that host; the node tries again by itself")));
      }
    }
    return list;
  }
}
