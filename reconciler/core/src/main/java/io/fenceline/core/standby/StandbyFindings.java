package io.fenceline.core.standby;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.kernel.Destinations;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SharedDeviceUsage;
import io.fenceline.kernel.SharedPowerFindings;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.SiteTask;
import io.fenceline.model.state.SiteTask.Step;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.stream.Collectors;

/** The wording of the refusals and failures of {@code fenceline standby}. */
public final class StandbyFindings {
  private StandbyFindings() {}

  static Finding isOwner(PlanContext context, SiteName site) {
    return new Finding(
        Code.IS_OWNER,
        site,
        site + " owns the plan; move the plan away first",
        Remedy.plannedFailover(context.name(), Destinations.insteadOf(context, site)));
  }

  static Finding beingPrepared(PlanName plan, SiteName site) {
    return new Finding(
        Code.PREPARING,
        site,
        site + " is marked as being prepared",
        Remedy.endPrepare(plan, site).withAdvice("when that work is done: "));
  }

  static Finding notFenced(PlanName plan, SiteEvidence site) {
    return new Finding(
        Code.UNPROVEN,
        site.name(),
        site.name()
            + " reads "
            + site.verdict().state()
            + ", and must read FENCED first"
            + site.site().workloads().stream()
                .filter(workload -> site.of(workload).reads(FenceState.UNKNOWN))
                .map(
                    workload ->
                        "; " + workload.name() + ": " + site.of(workload).reading().detail())
                .collect(Collectors.joining()),
        Remedy.fence(plan, site.name()));
  }

  public static Finding hasNoData(PlanName plan, SiteName site) {
    return new Finding(
        Code.NOT_READY,
        site,
        site + " has no data. That is no proof of a fence, since its disk may not be mounted",
        Remedy.standby(plan, site)
            .withAdvice("if it should have data, mount its disk; otherwise, to copy the owner: "));
  }

  static Finding blocked(PlanName plan, SiteName site, Target workload, StandbyRoute route) {
    return new Finding(
        Code.DEVICE_FAILING,
        site,
        site + "/" + workload.name() + ": " + route.detail(),
        Remedy.standby(plan, site).withAdvice("fix it, then: "));
  }

  static Finding noWorkloadLevel(SiteName site) {
    return new Finding(
        Code.NO_SUCH_LEVEL,
        site,
        site
            + " has no workload level, so nothing could keep it from starting as a primary once it is powered on",
        Remedy.manual("in Git, add a workload target for " + site));
  }

  static Finding noStorageFence(SiteName site) {
    return new Finding(
        Code.NO_SUCH_LEVEL,
        site,
        "the storage is shared, and " + site + " has no storage fence",
        Remedy.manual("in Git, add a storage target for " + site));
  }

  static Finding deviceFailure(Draft draft, SiteEvidence site, Want want, Tick since) {
    return new Finding(
        Code.DEVICE_FAILING,
        site.name(),
        site.name() + "/" + Findings.describeFailure(site, want.target(), want.action(), since),
        Remedy.standby(draft.name(), site.name()).withAdvice("fix it, then: "));
  }

  static Finding timedOut(PlanContext context, SiteEvidence site, SiteTask task) {
    List<SharedDeviceUsage> plansOwedAFence = SharedPowerFindings.plansOwedAFence(site);
    String problems =
        StandbyReadiness.problems(context, site).stream()
            .map(problem -> "; " + problem.message())
            .collect(Collectors.joining());
    return new Finding(
        Code.NOT_READY,
        site.name(),
        "timed out while "
            + describe(task.step())
            + (task.progress() == null || task.step() != Step.REJOIN
                ? ""
                : ", stuck at " + task.progress().last().describe())
            + problems
            + (plansOwedAFence.isEmpty()
                ? ""
                : "; its host still owes a fence to "
                    + SharedPowerFindings.planNames(plansOwedAFence)),
        Remedy.standby(context.name(), site.name()));
  }

  static Finding lostPower(PlanName plan, SiteName site, SiteTask task) {
    return new Finding(
        Code.SITE_DOWN,
        site,
        site + " lost its power while " + describe(task.step()),
        Remedy.standby(plan, site)
            .withAdvice(
                "find out why (a dead-man switch that was still running may have fired), then: "));
  }

  static String describe(Step step) {
    return switch (step) {
      case SHIELD -> "raising the owner's shields";
      case STORAGE -> "confirming the storage fence";
      case POWER -> "making sure that the site has power";
      case WORKLOAD -> "waiting to make the workload a standby";
      case NETWORK -> "releasing the network fences";
      case REJOIN -> "rejoining the owner";
      case READY -> "waiting for the standby to be ready";
    };
  }

  /** A fenced workload that is not running, with the reason if a start has failed. */
  public static Finding stopped(PlanName plan, SiteEvidence site, Target workload) {
    String label = site.name() + "/" + workload.name();
    Remedy start = Remedy.standby(plan, site.name());
    return site.of(workload)
        .failedStart()
        .map(
            attempt ->
                new Finding(
                    Code.STANDBY_STOPPED,
                    site.name(),
                    label
                        + " is fenced, but did not start as a standby: "
                        + attempt.outcome().detail(),
                    start.withAdvice("fix that, then: ")))
        .orElseGet(
            () ->
                new Finding(
                    Code.STANDBY_STOPPED,
                    site.name(),
                    label + " is a standby, and is stopped",
                    start.withAdvice("start it on its host, or: ")));
  }

  public static Finding diverged(PlanName plan, SiteName site, String detail) {
    return new Finding(
        Code.DIVERGED,
        site,
        site
            + " has diverged from the owner, and cannot replicate from it without discarding data: "
            + detail,
        Remedy.discardDiverged(plan, site)
            .withAdvice("export any of that data that you need; then, to discard it: "));
  }
}
