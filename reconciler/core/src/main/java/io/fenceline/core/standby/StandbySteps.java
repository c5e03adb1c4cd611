package io.fenceline.core.standby;

import io.fenceline.core.failover.Eligibility;
import io.fenceline.core.kernel.Findings;
import io.fenceline.core.kernel.PlanContext;
import io.fenceline.core.kernel.SharedDeviceUsage;
import io.fenceline.core.kernel.SharedPowerFindings;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.DryRun.Kind;
import io.fenceline.model.command.DryRun.Step;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Whether a site may return to standby, and what that would do. */
public final class StandbySteps {
  private StandbySteps() {}

  public static List<Finding> refusals(PlanContext context, Command.ReturnToStandby command) {
    List<Finding> stale = Eligibility.staleGeneration(context, command.expectedGeneration());
    return stale.isEmpty() ? refusals(context, context.at(command.site())) : stale;
  }

  private static List<Finding> refusals(PlanContext context, SiteEvidence site) {
    PlanName plan = context.name();
    Operation operation = context.state().operation();
    if (context.state().isOwner(site.name())) {
      return List.of(
          new Finding(
              Code.IS_OWNER,
              site.name(),
              site.name() + " owns the plan; move the plan away first",
              Remedy.plannedFailover(plan)));
    }
    List<Finding> refusals = new ArrayList<>();
    if (operation != null) {
      refusals.add(Findings.busy(plan, operation));
    } else if (context.state().phase() != Phase.ACTIVE) {
      refusals.add(Findings.wrongState(context, "a standby needs an active owner to follow"));
    }
    if (context.plan().observesOnly()) {
      refusals.add(Findings.observing(plan));
    }
    if (site.state().preparing() != null) {
      refusals.add(
          new Finding(
              Code.PREPARING,
              site.name(),
              site.name() + " is marked as being prepared",
              Remedy.endPrepare(plan, site.name())));
    }
    boolean switchedOnForAnother =
        site.owesFence()
            && site.anyShared(power -> power.others().any(SharedDeviceUsage::returningToStandby));
    if (!site.verdict().isFenced() && !site.readsOff() && !switchedOnForAnother) {
      refusals.add(
          new Finding(
              Code.UNPROVEN,
              site.name(),
              site.name() + " reads " + site.verdict().state() + ", and must read FENCED first",
              Remedy.fence(plan, site.name())));
    }
    if (site.site().workloadLevel().isEmpty()) {
      refusals.add(
          new Finding(
              Code.NO_SUCH_LEVEL,
              site.name(),
              site.name()
                  + " has no workload level, so nothing could hold it as a standby once it is powered on",
              Remedy.manual("commit a workload target for " + site.name())));
    }
    if (context.plan().sharedStorage() && site.site().requiredFences(Layer.STORAGE).isEmpty()) {
      refusals.add(
          new Finding(
              Code.NO_SUCH_LEVEL,
              site.name(),
              "the storage is shared, and " + site.name() + " has no storage fence",
              Remedy.manual("commit a storage target for " + site.name())));
    }
    refusals.addAll(SharedPowerFindings.wouldBePoweredOffAgain(site));
    return refusals;
  }

  /**
   * The network fences that stand between a site and its upstream, and that its standby shape does
   * not rest on.
   */
  public static List<Target> networkFences(Site site) {
    List<Target> kept = site.workloadLevel().map(Level::targets).orElse(List.of());
    return site.fences().stream()
        .filter(target -> target.layer() == Layer.NETWORK && !kept.contains(target))
        .toList();
  }

  public static List<Target> powerFences(Site site) {
    return site.fences().stream().filter(target -> target.layer() == Layer.POWER).toList();
  }

  public static DryRun forecast(
      PlanContext context, SiteEvidence site, Command.ReturnToStandby command, Tick fresh) {
    SiteName name = site.name();
    List<Step> steps = new ArrayList<>();
    context
        .owner()
        .ifPresent(
            owner ->
                add(
                    steps,
                    Kind.RAISE_SHIELD,
                    owner.name(),
                    owner.site().shields(),
                    "raise the shield"));
    add(
        steps,
        Kind.FENCE,
        name,
        context.plan().sharedStorage() ? site.site().requiredFences(Layer.STORAGE) : List.of(),
        "confirm the storage fence");
    for (Target power : powerFences(site.site())) {
      if (site.needsRelease(power)) {
        List<SharedDeviceUsage> others = site.shared(power).others().usages();
        add(
            steps,
            Kind.UNFENCE,
            name,
            List.of(power),
            (others.isEmpty()
                    ? ""
                    : "put " + SharedPowerFindings.planNames(others) + " on guard too, ")
                + "record a debt, and power on");
      }
    }
    add(
        steps,
        Kind.FENCE,
        name,
        site.site().workloadLevel().map(Level::targets).orElse(List.of()),
        "put into its standby shape");
    add(steps, Kind.UNFENCE, name, networkFences(site.site()), "release the network fence");
    List<Finding> blockers = new ArrayList<>();
    List<String> risks = new ArrayList<>();
    for (Target workload : site.site().workloads(Ability.STANDBY)) {
      Optional<Attempt> found =
          site.of(workload)
              .attemptSince(Action.ROUTE, fresh)
              .filter(attempt -> attempt.is(Outcome.Kind.DONE));
      StandbyRoute.Kind route =
          found
              .map(Attempt::value)
              .map(StandbyRoute.Kind::valueOf)
              .orElse(StandbyRoute.Kind.UNKNOWN);
      String detail =
          found
              .map(attempt -> attempt.outcome().detail())
              .orElse("it cannot be asked until its site is up");
      String label = name + "/" + workload.name();
      steps.add(
          switch (route) {
            case REJOIN ->
                new Step(Kind.REJOIN, name, workload.name(), "rejoin " + label + ": " + detail);
            case REWIND ->
                new Step(Kind.REWIND, name, workload.name(), "rewind " + label + ": " + detail);
            case REBUILD ->
                new Step(Kind.REBUILD, name, workload.name(), "rebuild " + label + ": " + detail);
            case UNKNOWN ->
                new Step(
                    Kind.FOLLOW,
                    name,
                    workload.name(),
                    "rejoin, rewind or rebuild " + label + ": " + detail);
          });
      if (route != StandbyRoute.Kind.REJOIN && command.discardDiverged()) {
        risks.add("any diverged history of " + label + ", of which a copy is kept: " + detail);
      } else if (route == StandbyRoute.Kind.REWIND || route == StandbyRoute.Kind.REBUILD) {
        blockers.add(diverged(context.name(), name, detail));
      }
    }
    steps.add(
        new Step(Kind.CHECK, name, null, "read " + name + "'s readiness, with the shields up"));
    List<Finding> refusals = refusals(context, command);
    String outcome =
        !refusals.isEmpty() ? "be refused" : !blockers.isEmpty() ? "stop and ask" : "go through";
    return new DryRun(
        "returning " + name + " to standby would " + outcome,
        refusals.isEmpty(),
        steps,
        List.of(),
        risks.isEmpty() ? "none: nothing is discarded" : String.join("; ", risks),
        refusals,
        blockers,
        List.of());
  }

  public static Finding diverged(PlanName plan, SiteName site, String detail) {
    return new Finding(
        Code.DIVERGED,
        site,
        site + " cannot follow the owner without discarding its own history: " + detail,
        Remedy.discardDiverged(plan, site));
  }

  private static void add(
      List<Step> steps, Kind kind, SiteName site, List<Target> targets, String verb) {
    targets.forEach(
        target ->
            steps.add(
                new Step(kind, site, target.name(), verb + ": " + site + "/" + target.name())));
  }
}
