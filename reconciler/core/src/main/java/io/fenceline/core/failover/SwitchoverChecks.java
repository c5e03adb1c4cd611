package io.fenceline.core.failover;

import io.fenceline.core.failover.FailoverSteps.Step;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.SwitchoverCheck;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Asks the owner's workloads about a move, if their driver has {@link Ability#SWITCHOVER}, and
 * words their answers: what prevents a planned failover, and what no move carries. A real unplanned
 * failover never asks.
 */
public final class SwitchoverChecks {
  /** Short enough for a time-out to be reported while the preflight still waits. */
  private static final Duration TIMEOUT = Duration.ofSeconds(8);

  private final PlanContext context;
  private final OwnerChange change;
  private final List<Target> workloads;

  SwitchoverChecks(PlanContext context, OwnerChange change) {
    this.context = context;
    this.change = change;
    this.workloads =
        context
            .owner()
            .filter(owner -> context.state().phase().isSettled())
            .filter(owner -> !owner.name().equals(change.to()))
            .map(SwitchoverChecks::unfencedWorkloads)
            .orElse(List.of());
  }

  /** Whether the change of owner begins by preparing the owner and waiting for the standby. */
  public static boolean prepares(PlanContext context, OwnerChange change) {
    return change.steps().has(Step.PREPARE_OWNER)
        && !new SwitchoverChecks(context, change).workloads.isEmpty();
  }

  static List<Target> unfencedWorkloads(SiteEvidence owner) {
    return owner.site().workloads(Ability.SWITCHOVER).stream()
        .filter(workload -> workload.required() && !owner.of(workload).reads(FenceState.FENCED))
        .toList();
  }

  /** The checks that have not been answered since a tick. */
  List<Want> missingReads(Tick since) {
    return askable()
        .filter(workload -> answer(workload, since).isEmpty())
        .map(
            workload ->
                Want.of(owner().site(), workload, Action.CHECK_SWITCHOVER)
                    .withSource(change.to())
                    .withTimeout(TIMEOUT))
        .toList();
  }

  /**
   * What prevents a planned failover. A check that is missing prevents nothing, because the
   * preparation repeats it.
   */
  List<Finding> refusals(Tick since) {
    List<Finding> refusals = new ArrayList<>();
    for (Target workload : workloads) {
      Attempt answer = answer(workload, since).orElse(null);
      if (answer == null) {
        continue;
      }
      SwitchoverCheck check = answer.switchover();
      if (check == null) {
        refusals.add(
            cannotHandOver(
                workload,
                "it could not be checked: " + answer.outcome().detail(),
                Remedy.check(context.name(), owner().name())));
      } else {
        check.obstacles().stream()
            .map(found -> cannotHandOver(workload, found.cause(), Remedy.manual(found.fix())))
            .forEach(refusals::add);
      }
    }
    return refusals;
  }

  /** An unplanned failover needs nothing of the owner, so it is the way off a sick one. */
  Finding cannotHandOver(Target workload, String cause, Remedy fix) {
    return new Finding(
        Code.CANNOT_HAND_OVER,
        owner().name(),
        "%s cannot hand over to %s: %s".formatted(label(workload), change.to(), cause),
        fix,
        Remedy.failover(context.name(), change.to()).withAdvice("to move without a handover: "));
  }

  /**
   * A warning for each thing that the move does not carry, and for each owner that has not said.
   */
  List<Finding> notCarried(Tick since) {
    SiteName to = change.to();
    List<Finding> warnings = new ArrayList<>();
    for (Target workload : askable().toList()) {
      SwitchoverCheck check = answer(workload, since).map(Attempt::switchover).orElse(null);
      if (check == null) {
        warnings.add(
            new Finding(
                Code.NOT_CARRIED,
                owner().name(),
                label(workload) + " has not said what a move does not carry",
                Remedy.dryRunFailover(context.name(), to).withAdvice("to ask it: ")));
        continue;
      }
      for (String item : check.notCarried()) {
        warnings.add(
            new Finding(
                Code.NOT_CARRIED,
                owner().name(),
                "the move does not carry from %s: %s".formatted(label(workload), item),
                Remedy.manual("plan to create that again at " + to + ", or save it first")));
      }
    }
    return warnings;
  }

  /** The data at risk, corrected for what the owner has said that the move does not carry. */
  String withNotCarried(String dataAtRisk, Tick since) {
    List<String> items =
        workloads.stream()
            .flatMap(workload -> answer(workload, since).map(Attempt::switchover).stream())
            .flatMap(check -> check.notCarried().stream())
            .toList();
    if (!items.isEmpty()) {
      return String.join("; ", items) + ". Of the replicated data, " + dataAtRisk;
    }
    return notCarried(since).isEmpty()
        ? dataAtRisk
        : "whatever is not replicated. Of the replicated data, " + dataAtRisk;
  }

  /** For an unplanned failover, an owner that is down is not waited for. */
  private Stream<Target> askable() {
    return workloads.stream()
        .filter(workload -> owner().canReach(workload, Action.CHECK_SWITCHOVER))
        .filter(
            workload ->
                change.steps().has(Step.PREPARE_OWNER)
                    || owner().of(workload).reads(FenceState.NOT_FENCED));
  }

  /**
   * An answer's value is the destination that was asked about. It is also recorded at that site,
   * because a rolling restart asks about several.
   */
  private Optional<Attempt> answer(Target workload, Tick since) {
    SiteEvidence destination = context.at(change.to());
    return StandbyReadiness.counterpart(workload, destination.site())
        .map(destination::of)
        .orElseGet(() -> owner().of(workload))
        .attemptSince(Action.CHECK_SWITCHOVER, since)
        .filter(attempt -> change.to().value().equals(attempt.value()));
  }

  private SiteEvidence owner() {
    return context.owner().orElseThrow();
  }

  private String label(Target workload) {
    return owner().name() + "/" + workload.name();
  }
}
