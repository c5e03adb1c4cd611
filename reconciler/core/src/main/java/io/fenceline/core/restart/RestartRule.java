package io.fenceline.core.restart;

import io.fenceline.core.failover.FailoverCommands;
import io.fenceline.core.failover.FailoverPreflight;
import io.fenceline.core.startgate.OwnerRestart;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.Preflight;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.RestartProgress;
import io.fenceline.model.state.RestartProgress.Step;
import io.fenceline.model.state.SiteTask;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Carries out the restart that is under way, and ends it at the first failure. */
public final class RestartRule implements Rule {

  @Override
  public void apply(Draft draft) {
    RestartProgress restart = draft.state().restart();
    if (restart == null) {
      return;
    }
    Operation operation = draft.state().operation();
    if (operation != null) {
      if (!operation.origin().id().equals(restart.switchoverOrigin().id())) {
        fail(draft, restart, RestartFindings.superseded(draft.name(), restart, operation));
      }
      return;
    }
    SiteEvidence site = draft.at(restart.site());
    Optional<Finding> failure =
        switch (restart.step()) {
          case RESTART ->
              obstacle(draft, restart, site).or(() -> restartSite(draft, restart, site));
          case AWAIT_READY, AWAIT_OLD_OWNER ->
              obstacle(draft, restart, site).or(() -> awaitReady(draft, restart, site));
          case CHECK_SWITCHOVER ->
              obstacle(draft, restart, site).or(() -> startSwitchover(draft, restart));
          case SWITCHOVER -> afterSwitchover(draft, restart);
        };
    failure.ifPresent(cause -> fail(draft, restart, cause));
  }

  static void fail(Draft draft, RestartProgress restart, Finding cause) {
    draft.note(restart.origin(), Event.FAILED, RestartFindings.withProgress(draft, restart, cause));
    draft.update(state -> state.withRestart(null));
  }

  private static Optional<Finding> obstacle(
      PlanContext context, RestartProgress restart, SiteEvidence site) {
    SiteTask task = site.state().task();
    if (task != null && task.command() instanceof Command.FenceSite) {
      return Optional.of(
          RestartFindings.interrupted(
              restart, "superseded by a fence from " + task.origin().who()));
    }
    return RestartAssessment.siteRefusal(context, site)
        .or(
            () -> {
              if (context.state().phase() != Phase.ACTIVE) {
                return Optional.of(
                    Findings.wrongState(context, "a restart needs the plan to be ACTIVE"));
              }
              // While the owner is down the standbys are needed, so no further one is stopped.
              return restart.switchTo() != null && !context.ownerIsServing()
                  ? Optional.of(RestartFindings.ownerNotServing(context))
                  : Optional.empty();
            });
  }

  /** Each workload gets one call. A second would stop a workload that may just have come back. */
  private static Optional<Finding> restartSite(
      Draft draft, RestartProgress restart, SiteEvidence site) {
    boolean owner = draft.state().isOwner(site.name());
    for (Target workload : site.site().workloads(Ability.RESTART)) {
      TargetState known = site.of(workload);
      Attempt attempt = known.attemptSince(Action.RESTART, restart.stepBegan()).orElse(null);
      if (attempt == null) {
        // A running call has the whole time-out, and then gives the cause itself.
        if (!site.isUnderWay(workload, Action.RESTART)
            && draft.timedOut(restart.stepBegan(), restart.timeout())) {
          return Optional.of(
              RestartFindings.timedOut(restart, "it has not reported that it is back"));
        }
        // The call is made again if its node has restarted, which may be long after the request.
        if (owner && !site.isDownForRestart()) {
          Optional<SiteEvidence> other =
              OwnerRestart.otherPrimaries(draft, restart.stepBegan()).stream().findFirst();
          if (other.isPresent()) {
            return Optional.of(RestartFindings.otherPrimary(draft, other.get()));
          }
        }
        draft.want(Want.of(site.site(), workload, Action.RESTART).withTimeout(restart.timeout()));
        return Optional.empty();
      }
      if (!attempt.is(Outcome.Kind.DONE)
          || !known.reads(owner ? FenceState.NOT_FENCED : FenceState.FENCED)) {
        return Optional.of(RestartFindings.callFailed(site, workload, restart.stepBegan()));
      }
    }
    if (owner) {
      finishSite(draft, restart, site.name() + " is serving again");
    } else {
      enter(draft, restart, Step.AWAIT_READY);
    }
    return Optional.empty();
  }

  private static Optional<Finding> awaitReady(
      Draft draft, RestartProgress restart, SiteEvidence site) {
    Tick since = restart.stepBegan();
    Optional<Finding> cannotFollow = RestartFindings.cannotFollow(draft.name(), site, since);
    if (cannotFollow.isPresent()) {
      return cannotFollow;
    }
    if (!isReadySinceLastChange(draft, site)) {
      return draft.timedOut(since, restart.timeout())
          ? Optional.of(RestartFindings.notReady(draft, restart, site))
          : Optional.empty();
    }
    // The old owner had no restart call, so it has not said yet what it runs now.
    if (restart.step() == Step.AWAIT_OLD_OWNER
        && !draft.await(RestartAssessment.missingChecks(site, since))) {
      return Optional.empty();
    }
    finishSite(draft, restart, RestartFindings.readyAgain(site, since));
    return Optional.empty();
  }

  /**
   * The trusted readiness from before a restart is kept for a failover, and does not count here.
   */
  private static boolean isReadySinceLastChange(PlanContext context, SiteEvidence site) {
    return StandbyReadiness.isStandbyReady(context, site)
        && site.state().repointSince() == null
        && site.site().workloads(Ability.READINESS).stream()
            .map(site::of)
            .allMatch(
                known ->
                    known.trusted() != null
                        && known.trusted().began().isAtLeast(known.lastChanged()));
  }

  private static void finishSite(Draft draft, RestartProgress restart, String message) {
    List<SiteName> done =
        Stream.concat(restart.done().stream(), Stream.of(restart.site())).toList();
    List<SiteName> remaining = restart.remaining().stream().skip(1).toList();
    if (remaining.isEmpty()) {
      String all =
          restart.switchTo() == null
              ? ""
              : "; every site is restarted, and " + restart.switchTo() + " owns the plan";
      draft.note(restart.origin(), Event.COMPLETED, restart.site(), message + all);
      draft.update(state -> state.withRestart(null));
      return;
    }
    draft.note(restart.origin(), Event.PROGRESS, restart.site(), message);
    enter(
        draft,
        restart.withDone(done).withRemaining(remaining),
        draft.state().isOwner(remaining.get(0)) ? Step.CHECK_SWITCHOVER : Step.RESTART);
  }

  private static Optional<Finding> startSwitchover(Draft draft, RestartProgress restart) {
    Tick since = restart.stepBegan();
    SiteName to = Objects.requireNonNull(restart.switchTo());
    Command.Failover switchover = RestartAssessment.switchover(to);
    if (draft.predatesOutage(since)) {
      enter(draft, restart, Step.CHECK_SWITCHOVER);
    } else if (FailoverPreflight.awaitReads(draft, switchover, new Preflight(since))) {
      List<Finding> refusals = RestartAssessment.switchoverRefusals(draft, to, since);
      if (!refusals.isEmpty()) {
        return Optional.of(RestartFindings.switchoverRefused(to, refusals.get(0)));
      }
      Origin origin = restart.switchoverOrigin();
      draft.note(
          restart.origin(),
          Event.PROGRESS,
          to,
          "switching over to " + to + ", as operation " + origin.id());
      FailoverCommands.accept(draft, origin, switchover, since);
      enter(draft, restart, Step.SWITCHOVER);
    }
    return Optional.empty();
  }

  /** The switchover has ended in this decision, so the entry that says how is in the draft. */
  private static Optional<Finding> afterSwitchover(Draft draft, RestartProgress restart) {
    SiteName to = Objects.requireNonNull(restart.switchTo());
    if (!draft.state().isOwner(to)) {
      return Optional.of(RestartFindings.switchoverFailed(restart, draft.history()));
    }
    draft.note(
        restart.origin(),
        Event.PROGRESS,
        to,
        "%s is active at generation %s; waiting for %s to start as a standby"
            .formatted(to, draft.state().generation(), restart.site()));
    enter(draft, restart, Step.AWAIT_OLD_OWNER);
    return Optional.empty();
  }

  private static void enter(Draft draft, RestartProgress restart, Step step) {
    draft.update(state -> state.withRestart(restart.entering(step, draft.now())));
  }
}
