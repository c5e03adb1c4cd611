package io.fenceline.core.restart;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Outcome;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.RestartProgress;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The wording of a restart's refusals, warnings and failures. */
final class RestartFindings {

  private RestartFindings() {}

  static String started(RestartProgress restart) {
    List<SiteName> sites = restart.remaining();
    return restart.switchTo() == null
        ? "restarting " + restart.site()
        : "restarting %s, then switching over to %s, which restarts %s"
            .formatted(
                names(sites.subList(0, sites.size() - 1)),
                restart.switchTo(),
                sites.get(sites.size() - 1));
  }

  static String readyAgain(SiteEvidence site, Tick since) {
    return site.name()
        + " is a ready standby"
        + site.site().workloads(Ability.RESTART).stream()
            .flatMap(
                workload -> site.of(workload).attemptSince(Action.CHECK_RESTART, since).stream())
            .filter(check -> check.is(Outcome.Kind.DONE) && !check.outcome().detail().isEmpty())
            .map(check -> " (" + check.outcome().detail() + ")")
            .collect(Collectors.joining());
  }

  static Finding commitsWait(SiteName owner, SiteName standby) {
    return new Finding(
        Code.COMMITS_WAIT,
        standby,
        "commits at %s wait while %s restarts, because too few other synchronous standbys can confirm them"
            .formatted(owner, standby),
        Remedy.manual("to avoid that, add a synchronous standby first"));
  }

  // Refusals.

  static Finding noStandby(PlanName plan, SiteName owner) {
    return new Finding(
        Code.WRONG_STATE,
        owner,
        plan + " has no standby to switch over to",
        Remedy.restart(plan, owner).withAdvice("to restart the owner in place: "));
  }

  static Finding unsupported(PlanContext context, SiteEvidence site) {
    String drivers =
        site.site().workloads().stream()
            .map(Target::driver)
            .distinct()
            .collect(Collectors.joining(" or "));
    return new Finding(
        Code.CANNOT_RESTART,
        site.name(),
        drivers.isEmpty()
            ? site.name() + " has no workload fence, so Fenceline cannot restart it"
            : "the %s driver cannot restart the workload of %s".formatted(drivers, site.name()),
        Remedy.pause(context.name()).withAdvice("restart it by hand, after: "));
  }

  static Finding stillRestarting(PlanName plan, SiteName site) {
    return new Finding(
        Code.BUSY,
        site,
        "an earlier restart of " + site + " is still running",
        Remedy.history(plan).withAdvice("wait for it to finish; see: "));
  }

  static Finding ownerFenced(PlanName plan, SiteName owner) {
    return new Finding(
        Code.OWNER_STOPPED,
        owner,
        "the owner " + owner + " is fenced, and a restart never undoes a fence",
        Remedy.failover(plan, owner).withAdvice("to start it again: "));
  }

  static Finding ownerNotServing(PlanContext context) {
    SiteName owner = context.state().upstream();
    return new Finding(
        Code.OWNER_DOWN,
        owner,
        "a rolling restart needs the owner to be serving, and " + owner + " is not known to be",
        Remedy.restart(context.name(), owner).withAdvice("to restart the owner in place: "));
  }

  static Finding beingPrepared(PlanName plan, SiteName site) {
    return new Finding(
        Code.PREPARING,
        site,
        site + " is marked as being prepared, so it may not be a standby",
        Remedy.endPrepare(plan, site));
  }

  static Finding notAStandby(PlanName plan, SiteEvidence site) {
    SiteName name = site.name();
    return site.verdict().isFenced()
        ? new Finding(
            Code.WRONG_STATE,
            name,
            name + " is fenced, but is not a standby",
            Remedy.standby(plan, name))
        : new Finding(
            Code.UNPROVEN,
            name,
            name + " is not proven to be a standby, so a restart could start a second primary",
            Remedy.fence(plan, name));
  }

  static Finding otherPrimary(PlanContext context, SiteEvidence other) {
    return new Finding(
        Code.DRIFT,
        other.name(),
        other.name() + " reads as a primary, so the owner is not started beside it",
        Findings.remediesForDrift(context, other));
  }

  static Finding wouldNotComeBack(
      PlanName plan, Command.Restart command, SiteName site, Target workload, String cause) {
    Remedy again =
        command.site() == null ? Remedy.rollingRestart(plan) : Remedy.restart(plan, site);
    return new Finding(
        Code.CANNOT_RESTART,
        site,
        "%s/%s would not come back after a restart: %s".formatted(site, workload.name(), cause),
        again.withAdvice("fix that, then: "));
  }

  static Finding limitTooLow(RestartOrder.Pair pair) {
    String name = pair.owner().name();
    return new Finding(
        Code.RESTART_ORDER,
        pair.standbySite(),
        "%s would be %d at %s, which could then not follow %s with its %d"
            .formatted(
                name,
                pair.standby().afterRestart(),
                pair.standbySite(),
                pair.ownerSite(),
                pair.owner().afterRestart()),
        Remedy.manual("give " + name + " the same value at every site, and try again"));
  }

  static Finding standbyFirst(PlanName plan, RestartOrder.Pair pair) {
    return new Finding(
        Code.RESTART_ORDER,
        pair.standbySite(),
        "%s would rise to %d at %s while %s runs with %d, so that standby would stop replaying"
            .formatted(
                pair.owner().name(),
                pair.owner().afterRestart(),
                pair.ownerSite(),
                pair.standbySite(),
                pair.standby().now()),
        Remedy.restart(plan, pair.standbySite()).withAdvice("restart the standby first: "),
        Remedy.rollingRestart(plan).withAdvice("to restart every site in that order: "));
  }

  static Finding ownerFirst(PlanName plan, RestartOrder.Pair pair) {
    return new Finding(
        Code.RESTART_ORDER,
        pair.standbySite(),
        "%s would fall to %d at %s while %s runs with %d, so that standby would not start"
            .formatted(
                pair.owner().name(),
                pair.standby().afterRestart(),
                pair.standbySite(),
                pair.ownerSite(),
                pair.owner().now()),
        Remedy.restart(plan, pair.ownerSite()).withAdvice("restart the owner first: "),
        Remedy.restart(plan, pair.standbySite()).withAdvice("then: ").continuing());
  }

  static Finding limitsGoBothWays(
      PlanName plan, RestartOrder.Pair raised, RestartOrder.Pair lowered) {
    return new Finding(
        Code.RESTART_ORDER,
        lowered.standbySite(),
        "raising %s needs %s to restart first, and lowering %s needs %s to restart first"
            .formatted(
                raised.owner().name(),
                raised.standbySite(),
                lowered.owner().name(),
                lowered.ownerSite()),
        Remedy.restart(plan, lowered.standbySite())
            .withAdvice(
                "set %s back to %d at %s for now, then: "
                    .formatted(
                        lowered.owner().name(), lowered.owner().now(), lowered.standbySite())),
        Remedy.restart(plan, lowered.ownerSite()).withAdvice("then: ").continuing(),
        Remedy.restart(plan, lowered.standbySite())
            .withAdvice("lower it there again, then: ")
            .continuing());
  }

  // Failures. One with no remedy gets the commands that finish the restart.

  static Finding interrupted(RestartProgress restart, String cause) {
    return new Finding(Code.RESTART_FAILED, restart.site(), cause);
  }

  static Finding superseded(PlanName plan, RestartProgress restart, Operation operation) {
    return interrupted(restart, "superseded by a failover to " + operation.to())
        .or(List.of(Remedy.status(plan)));
  }

  static Finding timedOut(RestartProgress restart, String cause) {
    return interrupted(
        restart,
        "gave up on %s after %s: %s"
            .formatted(restart.site(), SecondsText.format(restart.timeout()), cause));
  }

  static Finding callFailed(SiteEvidence site, Target workload, Tick since) {
    return new Finding(
        Code.RESTART_FAILED,
        site.name(),
        "the restart of %s failed (%s)"
            .formatted(
                site.name(), Findings.describeFailure(site, workload, Action.RESTART, since)));
  }

  static Finding notReady(PlanContext context, RestartProgress restart, SiteEvidence site) {
    String cause =
        StandbyReadiness.problems(context, site).stream()
            .map(Finding::message)
            .findFirst()
            .orElse("it has not been read as a ready standby since its restart");
    return timedOut(restart, cause).or(List.of(repair(context.name(), site.name())));
  }

  /** Why the site could not be pointed at the owner, if that was tried since a tick. */
  static Optional<Finding> cannotFollow(PlanName plan, SiteEvidence site, Tick since) {
    return site.site().workloads(Ability.STANDBY).stream()
        .flatMap(workload -> site.of(workload).attemptSince(Action.STANDBY, since).stream())
        .filter(attempt -> attempt.is(Outcome.Kind.FAILED) || attempt.is(Outcome.Kind.DIVERGED))
        .findFirst()
        .map(
            attempt ->
                new Finding(
                    Code.RESTART_FAILED,
                    site.name(),
                    site.name() + " does not follow the owner: " + attempt.outcome().detail(),
                    repair(plan, site.name())));
  }

  static Finding switchoverRefused(SiteName to, Finding refusal) {
    return refusal.withMessage("the switchover to " + to + " is refused: " + refusal.message());
  }

  static Finding switchoverFailed(RestartProgress restart, List<HistoryEntry> history) {
    return interrupted(
        restart,
        "the switchover to %s failed%s"
            .formatted(
                restart.switchTo(),
                history.stream()
                    .filter(entry -> entry.event() == HistoryEntry.Event.FAILED)
                    .filter(entry -> restart.switchoverOrigin().id().equals(entry.operation()))
                    .map(
                        entry ->
                            ": "
                                + (entry.finding() == null
                                    ? entry.message()
                                    : entry.finding().message()))
                    .findFirst()
                    .orElse("")));
  }

  /** Adds what was done, and what to run for the rest. */
  static Finding withProgress(PlanContext context, RestartProgress restart, Finding cause) {
    PlanName plan = context.name();
    SiteName to = restart.switchTo();
    if (to == null) {
      return cause.remedies().isEmpty()
          ? cause.or(List.of(Remedy.restart(plan, restart.site()).withAdvice("to try again: ")))
          : cause;
    }
    boolean waitsForReady = restart.step() == RestartProgress.Step.AWAIT_READY;
    List<SiteName> restarted = new ArrayList<>(restart.done());
    List<SiteName> rest = new ArrayList<>(restart.remaining());
    if (waitsForReady) {
      restarted.add(rest.remove(0));
    }
    List<Remedy> remedies = new ArrayList<>(cause.remedies());
    if (context.state().operation() == null) {
      for (SiteName site : rest) {
        Remedy next =
            context.state().isOwner(site)
                ? Remedy.plannedFailover(plan, to)
                : Remedy.restart(plan, site);
        if (!context.state().isOwner(to) || remedies.isEmpty()) {
          remedies.add(next.withAdvice(remedies.isEmpty() ? "to go on: " : "then: ").continuing());
        }
      }
    }
    return cause
        .withMessage(
            "%s. Restarted: %s. Still to do: %s"
                .formatted(
                    cause.message(),
                    restarted.isEmpty() ? "no site" : names(restarted),
                    names(rest)))
        .withRemedies(remedies);
  }

  private static Remedy repair(PlanName plan, SiteName site) {
    return Remedy.standby(plan, site).withAdvice("to repair the standby: ");
  }

  private static String names(List<SiteName> sites) {
    return sites.stream().map(SiteName::value).collect(Collectors.joining(", "));
  }
}
