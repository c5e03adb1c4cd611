package io.fenceline.core.restart;

import io.fenceline.core.failover.Eligibility;
import io.fenceline.core.failover.FailoverAdvice;
import io.fenceline.core.failover.FailoverAssessment;
import io.fenceline.core.replication.ReplicationFindings;
import io.fenceline.core.route.RouteStatus;
import io.fenceline.core.startgate.OwnerRestart;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.kernel.Destinations;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.RequiredStandbys;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SiteTask;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Says whether a restart would be refused, which sites it would restart, and what it would cost.
 *
 * @param fresh the readings since this tick were taken for this request
 */
record RestartAssessment(PlanContext context, Command.Restart command, Tick fresh) {

  static Command.Failover switchover(SiteName to) {
    return Command.Failover.to(to).withPlanned(true);
  }

  /** The refusals that no reading could change. */
  static List<Finding> refusalsByState(PlanContext context, Command.Restart command) {
    PlanState state = context.state();
    List<Finding> refusals =
        new ArrayList<>(Eligibility.staleGeneration(context, command.expectedGeneration()));
    if (context.plan().observesOnly()) {
      refusals.add(Findings.observing(context.name()));
    }
    if (state.restart() != null) {
      refusals.add(Findings.restartUnderWay(context.name(), state.restart()));
    } else if (state.operation() != null) {
      refusals.add(Findings.busy(context.name(), state.operation()));
    } else if (state.phase() != Phase.ACTIVE) {
      refusals.add(Findings.wrongState(context, "a restart needs the plan to be ACTIVE"));
    } else if (command.site() == null && standbys(context).findAny().isEmpty()) {
      refusals.add(RestartFindings.noStandby(context.name(), state.upstream()));
    } else {
      for (SiteName name : sites(context, command)) {
        SiteEvidence site = context.at(name);
        if (site.site().workloads(Ability.RESTART).isEmpty()) {
          refusals.add(RestartFindings.unsupported(context, site));
        } else if (site.isDownForRestart()) {
          refusals.add(RestartFindings.stillRestarting(context.name(), name));
        }
      }
    }
    return refusals;
  }

  /** Why a site may not be restarted now. It is asked again until the site's restart has ended. */
  static Optional<Finding> siteRefusal(PlanContext context, SiteEvidence site) {
    PlanName plan = context.name();
    SiteTask task = site.state().task();
    if (task != null && !(task.command() instanceof Command.CheckSite)) {
      return Optional.of(Findings.siteBusy(plan, site.name(), task.origin()));
    } else if (site.site().workloads(Ability.RESTART).stream()
        .anyMatch(workload -> !site.canReach(workload, Action.RESTART))) {
      return Optional.of(Findings.silentNode(site.site()));
    } else if (context.state().isOwner(site.name())) {
      return site.verdict().isFenced()
          ? Optional.of(RestartFindings.ownerFenced(plan, site.name()))
          : Optional.empty();
    } else if (site.state().preparing() != null) {
      return Optional.of(RestartFindings.beingPrepared(plan, site.name()));
    }
    return site.mayBeActive() || site.isPoweredOff()
        ? Optional.of(RestartFindings.notAStandby(plan, site))
        : Optional.empty();
  }

  static List<Want> missingChecks(SiteEvidence site, Tick since) {
    return site.site().workloads(Ability.RESTART).stream()
        .filter(workload -> site.canReach(workload, Action.CHECK_RESTART))
        .filter(workload -> site.of(workload).attemptSince(Action.CHECK_RESTART, since).isEmpty())
        .map(workload -> Want.of(site.site(), workload, Action.CHECK_RESTART))
        .toList();
  }

  static List<Finding> switchoverRefusals(PlanContext context, SiteName to, Tick fresh) {
    return FailoverAssessment.of(context, switchover(to), fresh).refusals().stream()
        .map(FailoverAdvice::withoutLossyFailover)
        .toList();
  }

  private static Stream<SiteEvidence> standbys(PlanContext context) {
    return context.nonOwners().stream().filter(site -> !site.isDecommissioned());
  }

  /**
   * A standby that is not ready goes first, so that if it stays so, the ready ones are untouched.
   */
  private static List<SiteName> sites(PlanContext context, Command.Restart command) {
    if (command.site() != null) {
      return command.sites();
    }
    return Stream.concat(
            standbys(context)
                .sorted(
                    Comparator.comparing(site -> StandbyReadiness.isStandbyReady(context, site)))
                .map(SiteEvidence::name),
            Stream.of(context.state().upstream()))
        .toList();
  }

  List<SiteName> sites() {
    return sites(context, command);
  }

  /**
   * Where a rolling restart moves the plan: the most preferred standby that could take over now.
   * The lag does not rank them. A switchover loses nothing, and the lag changes from one moment to
   * the next, so the dry run would name another site than the real run.
   */
  Optional<SiteName> destination() {
    return standbys(context)
        .filter(site -> command.site() == null && site.site().isAutomaticCandidate())
        .sorted(Destinations.byPreference(context))
        .map(SiteEvidence::name)
        .filter(site -> switchoverRefusals(context, site, fresh).isEmpty())
        .findFirst();
  }

  List<Finding> refusals() {
    List<Finding> refusals = new ArrayList<>();
    for (SiteName name : sites()) {
      SiteEvidence site = context.at(name);
      siteRefusal(context, site).ifPresent(refusals::add);
      refusals.addAll(StandbyReadiness.journalProblems(context, site, "restarted"));
    }
    if (!refusals.isEmpty()) {
      return refusals;
    }
    SiteEvidence owner = context.owner().orElseThrow();
    if (sites().contains(owner.name())) {
      OwnerRestart.otherPrimaries(context, fresh)
          .forEach(other -> refusals.add(RestartFindings.otherPrimary(context, other)));
    }
    if (command.site() == null && !context.ownerIsServing()) {
      return List.of(RestartFindings.ownerNotServing(context));
    }
    // A wrong order also shows as a site that would not start, and is the more useful to know.
    List<Finding> order =
        new RestartOrder(context, fresh).refusals(sites(), destination().orElse(null));
    refusals.addAll(order);
    if (order.isEmpty()) {
      sites().forEach(site -> refusals.addAll(wouldNotComeBack(context.at(site))));
    }
    if (refusals.isEmpty() && command.site() == null && destination().isEmpty()) {
      standbys(context)
          .forEach(
              site ->
                  refusals.addAll(
                      site.site().isAutomaticCandidate()
                          ? switchoverRefusals(context, site.name(), fresh)
                          : List.of(Findings.priorityZero(context.name(), site.name()))));
    }
    return refusals.stream().distinct().toList();
  }

  /** A workload that gives no answer may be hung, which is a reason to restart it. */
  private List<Finding> wouldNotComeBack(SiteEvidence site) {
    List<Finding> problems = new ArrayList<>();
    for (Target workload : site.site().workloads(Ability.RESTART)) {
      site.of(workload)
          .attemptSince(Action.CHECK_RESTART, fresh)
          .filter(check -> check.is(Outcome.Kind.FAILED))
          .ifPresent(
              check ->
                  problems.add(
                      RestartFindings.wouldNotComeBack(
                          context.name(),
                          command,
                          site.name(),
                          workload,
                          check.outcome().detail())));
    }
    return problems;
  }

  String dataAtRisk() {
    return command.site() != null && context.state().isOwner(command.site())
        ? "none, but %s ends its sessions and serves nothing while it restarts"
            .formatted(command.site())
        : "none, unless the owner fails while a standby is down";
  }

  List<Finding> warnings() {
    List<Finding> routes = destination().isPresent() ? RouteStatus.attention(context) : List.of();
    return Stream.concat(commitWarnings().stream(), routes.stream()).toList();
  }

  /** Names each standby without which too few are left to confirm the owner's commits. */
  private List<Finding> commitWarnings() {
    if (RequiredStandbys.isManaged(context)) {
      // Unless the plan is strict, a standby is released before it is restarted.
      SiteName owner = context.state().upstream();
      return sites().stream()
          .flatMap(site -> ReplicationFindings.commitsWillWait(context, owner, site).stream())
          .distinct()
          .toList();
    }
    return standbys(context)
        .filter(site -> sites().contains(site.name()))
        .filter(
            site ->
                quorum(site).filter(quorum -> confirmersBesides(site) < quorum.size()).isPresent())
        .map(site -> RestartFindings.commitsWait(context.state().upstream(), site.name()))
        .toList();
  }

  private long confirmersBesides(SiteEvidence site) {
    return standbys(context)
        .filter(other -> !other.name().equals(site.name()))
        .filter(
            other -> quorum(other).isPresent() && StandbyReadiness.isStandbyReady(context, other))
        .count();
  }

  /** The owner's setting for synchronous commit, if this standby is one that can confirm. */
  private static Optional<Readiness.CommitQuorum> quorum(SiteEvidence site) {
    return site.site().workloads(Ability.READINESS).stream()
        .flatMap(workload -> Stream.ofNullable(site.of(workload).trusted()))
        .flatMap(sample -> Stream.ofNullable(sample.readiness().quorum()))
        .filter(Readiness.CommitQuorum::member)
        .findFirst();
  }
}
