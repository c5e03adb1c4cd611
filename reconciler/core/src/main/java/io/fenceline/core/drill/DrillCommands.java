package io.fenceline.core.drill;

import io.fenceline.core.replication.ReplicationStatus;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Place;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.DrillReport;
import io.fenceline.model.state.DrillState;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.RestartProgress;
import io.fenceline.model.state.SiteTask;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Answers {@code drill} and {@code drill --cancel}, and starts the drills that are due. */
public final class DrillCommands {
  private DrillCommands() {}

  public static Reply drill(Draft draft, Origin origin, Command.Drill command) {
    SiteName named = command.site();
    Optional<Finding> busy = planRefusal(draft);
    if (busy.isPresent()) {
      return Reply.refused(busy.get());
    }
    List<SiteEvidence> candidates =
        named == null ? DrillSchedule.sitesInTurn(draft) : List.of(draft.at(named));
    if (candidates.isEmpty()) {
      return Reply.refused(DrillFindings.noStandby());
    }
    return firstDrillable(draft, candidates)
        .map(site -> Reply.accepted(origin.id(), start(draft, origin, site, command.keep())))
        .orElseGet(
            () ->
                Reply.refused(
                    candidates.stream()
                        .flatMap(site -> siteRefusal(draft, site).stream())
                        .toList()));
  }

  public static Reply cancel(Draft draft, Origin origin) {
    DrillState.Run run = draft.state().drills().running();
    if (run == null) {
      return Reply.refused(Findings.wrongState(draft, "it has no drill to cancel"));
    }
    DrillRule.cancel(draft, run, "by " + origin.who());
    String message =
        (run.keptUntil() == null
                ? "the drill is cancelled, and the node of %s removes its copy"
                : "the node of %s removes the kept copy, and the drill's result stands")
            .formatted(run.site());
    draft.note(origin, Event.COMPLETED, run.site(), message);
    return Reply.accepted(origin.id(), message);
  }

  /** Starts the scheduled drill if it can. If not, a later decision tries again. */
  static void startScheduled(Draft draft) {
    if (planRefusal(draft).isEmpty()) {
      firstDrillable(draft, DrillSchedule.sitesInTurn(draft))
          .ifPresent(
              site ->
                  start(draft, draft.ownOrigin("drill", "drill.every_days"), site, Duration.ZERO));
    }
  }

  /** Why the scheduled drill cannot start now, if that is so. */
  static Optional<Finding> scheduleObstacle(PlanContext context) {
    List<SiteEvidence> sites = DrillSchedule.sitesInTurn(context);
    return planRefusal(context)
        .or(
            () ->
                sites.isEmpty()
                    ? Optional.of(DrillFindings.noStandby())
                    : firstDrillable(context, sites).isPresent()
                        ? Optional.empty()
                        : siteRefusal(context, sites.get(0)));
  }

  /** The workload that a drill of this site would copy. */
  public static Optional<Target> workload(Site site) {
    return site.workloads(Ability.DRILL).stream()
        .filter(target -> target.runOn() == Place.SITE)
        .findFirst();
  }

  private static Optional<SiteEvidence> firstDrillable(
      PlanContext context, List<SiteEvidence> sites) {
    return sites.stream().filter(site -> siteRefusal(context, site).isEmpty()).findFirst();
  }

  private static Optional<Finding> planRefusal(PlanContext context) {
    PlanState state = context.state();
    Operation operation = state.operation();
    RestartProgress restart = state.restart();
    DrillState.Run run = state.drills().running();
    if (operation != null) {
      return Optional.of(Findings.busy(context.name(), operation));
    } else if (restart != null) {
      return Optional.of(Findings.restartUnderWay(context.name(), restart));
    } else if (run != null) {
      return Optional.of(DrillFindings.underWay(context.name(), run));
    } else if (state.phase() != Phase.ACTIVE) {
      return Optional.of(Findings.wrongState(context, "a drill needs the plan to be ACTIVE"));
    }
    // While the owner is down, the standbys' disks are needed for the real thing.
    return context.ownerIsServing()
        ? Optional.empty()
        : Optional.of(DrillFindings.ownerNotServing(context.name()));
  }

  private static Optional<Finding> siteRefusal(PlanContext context, SiteEvidence site) {
    SiteTask task = site.state().task();
    if (context.state().isOwner(site.name())) {
      return Optional.of(DrillFindings.isOwner(context.name(), site.name()));
    } else if (workload(site.site()).isEmpty()) {
      return Optional.of(DrillFindings.unsupported(site.name()));
    } else if (site.nodeIsSilent()) {
      return Optional.of(Findings.silentNode(site.site()));
    } else if (task != null && DrillRule.changesSite(task)) {
      return Optional.of(Findings.siteBusy(context.name(), site.name(), task.origin()));
    }
    return site.state().preparing() == null && StandbyReadiness.isStandbyReady(context, site)
        ? Optional.empty()
        : Optional.of(DrillFindings.notReady(context, site));
  }

  private static String start(Draft draft, Origin origin, SiteEvidence site, Duration keep) {
    DrillState.Run run =
        new DrillState.Run(
            origin,
            site.name(),
            workload(site.site()).orElseThrow().name(),
            draft.now(),
            keep,
            ReplicationStatus.of(draft).inSync().contains(site.name()),
            DrillReport.requested(origin.id()),
            null);
    String message = "drill of " + site.name() + ", on an isolated copy of its standby";
    draft.note(origin, Event.STARTED, site.name(), message);
    DrillRule.update(draft, drills -> drills.withRunning(run));
    return message;
  }
}
