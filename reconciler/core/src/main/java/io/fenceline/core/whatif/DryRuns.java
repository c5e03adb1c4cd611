package io.fenceline.core.whatif;

import io.fenceline.core.decider.Decider;
import io.fenceline.core.decider.Decision;
import io.fenceline.core.kernel.Facts;
import io.fenceline.core.kernel.Findings;
import io.fenceline.core.kernel.PlanContext;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.whatif.AssumedDevices.Assumption;
import io.fenceline.core.whatif.WhatIf.Trace;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.DryRun.Step;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.Reply;
import io.fenceline.model.command.Request;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PendingPreflight;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Completes a dry run by running the real command with {@link WhatIf}. The leader makes its
 * decisions through {@link #decide}.
 *
 * <p>The decider itself answers a dry run with only an assessment of the readings: the refusals,
 * the evident blockers and the data at risk. This class adds the steps, the debts, and whatever
 * else would hold the operation up. It makes up to four runs: the expected case; one in which no
 * fence answers, for the fallback levels; and, if a device is in doubt or failing, the worst case,
 * both as the command was given and with consent to lose data.
 */
public final class DryRuns {
  private final PlanContext start;
  private final Origin origin;
  private final Command command;
  private final Tick fresh;

  private DryRuns(PlanContext start, Origin origin, Command command) {
    // The dry run lists what the command does, and not a held commit that would apply afterwards.
    this.start =
        new PlanContext(start.state(), start.facts().withDesired(null).withTakenDevices(Map.of()));
    this.origin = origin;
    this.command = command;
    this.fresh =
        Optional.ofNullable(start.state().preflight())
            .map(PendingPreflight::began)
            .orElse(start.now());
  }

  /** As {@link Decider#decide}, and if that answers a dry run, with the dry run completed. */
  public static Decision decide(PlanState state, Facts facts, @Nullable Request request) {
    Decision decision = Decider.decide(state, facts, request);
    DryRun assessment = decision.reply() == null ? null : decision.reply().dryRun();
    if (request == null || assessment == null) {
      return decision;
    }
    // The run starts where this decision leaves the plan, but with the preflight still in place.
    OperationId id = request.origin().id();
    PendingPreflight preflight =
        Optional.ofNullable(state.preflight())
            .filter(pending -> pending.request().equals(id))
            .orElse(new PendingPreflight(id, state.tick().next()));
    PlanContext start =
        new PlanContext(
            decision.state().withPreflight(preflight), WhatIf.factsAfter(decision, facts));
    return decision.withReply(Reply.of(complete(assessment, start, request)));
  }

  /**
   * Runs the real command under the id of the dry run, so that it is judged on the readings which
   * the preflight has just taken.
   */
  static DryRun complete(DryRun assessment, PlanContext start, Request request) {
    try {
      if (request.command() instanceof Command.EvacuationFailover evacuation) {
        return inEvacuation(assessment, start, request.origin(), evacuation);
      }
      return new DryRuns(start, request.origin(), real(request.command(), false))
          .complete(assessment);
    } catch (RuntimeException e) {
      // This is a bug, and the real run may halt the plan. Only asking about it must not do so.
      return assessment.heldUpBy(
          List.of(Findings.halted(start.name(), "in the dry run: " + e)), "");
    }
  }

  /**
   * An evacuation shows no steps, and asks up to 10,000 plans. So the command is run only for a
   * plan whose readings leave its result open.
   */
  private static DryRun inEvacuation(
      DryRun assessment, PlanContext start, Origin origin, Command.EvacuationFailover command) {
    Set<PlanName> together = command.together();
    DryRuns dryRun =
        new DryRuns(
            together == null
                ? start
                : new PlanContext(start.state(), start.facts().leavingTogether(together)),
            origin,
            real(command, false));
    return assessment.goesThrough() && dryRun.devices(Assumption.EXPECTED).anyInDoubt()
        ? dryRun.complete(assessment)
        : assessment;
  }

  private DryRun complete(DryRun assessment) {
    AssumedDevices devices = devices(Assumption.EXPECTED);
    Trace expected = assessment.allowed() ? run(origin, devices) : runWithConsent(devices);
    if (!expected.wasAccepted()) {
      return assessment.allowed() ? assessment.refusedFor(blockers(expected)) : assessment;
    }
    DryRun dryRun =
        assessment.goesThrough() ? assessment.heldUpBy(blockers(expected), "") : assessment;

    if (assessment.allowed() && (devices.metDoubt() || devices.metFailure())) {
      dryRun = withWorstCaseBlockers(dryRun, devices);
    }
    List<Step> steps = new ArrayList<>(assessment.steps());
    steps.addAll(withConditionalSteps(steps(expected), devices, assessment.allowed()));
    return dryRun
        .withSteps(steps)
        .withDebts(
            expected.end().allSites().stream()
                .filter(SiteEvidence::owesFence)
                .map(SiteEvidence::name)
                .toList());
  }

  /**
   * Adds what would hold the operation up only in the worst case. For example, a crashed owner is
   * expected to start as a standby and give its last position. If it cannot start, the loss window
   * counts instead, and the failover may stop to ask for consent.
   */
  private DryRun withWorstCaseBlockers(DryRun dryRun, AssumedDevices expected) {
    // Under a new id the preflight is taken again, and its time counts towards the loss window.
    Origin later = new Origin(new OperationId(origin.id() + "-later"), origin.who(), origin.why());
    String condition =
        expected.metDoubt()
            ? expected.worstCase()
            : "the devices that do not answer take their whole time-outs";
    Trace worst = run(later, devices(Assumption.WORST_CASE));
    if (worst.wasAccepted() && !dryRun.goesThrough()) {
      return dryRun; // What holds it up in the expected case comes first.
    }
    List<Finding> further =
        blockers(worst).stream()
            .map(blocker -> blocker.withMessage("if " + condition + ": " + blocker.message()))
            .toList();
    return dryRun.heldUpBy(further, " if " + condition);
  }

  /** Adds the fallback levels, and the steps that depend on a device in doubt. */
  private List<Step> withConditionalSteps(
      List<Step> expected, AssumedDevices devices, boolean allowed) {
    List<Step> steps = new ArrayList<>(expected);
    Map<Step, String> conditions = new HashMap<>();
    if (!(command instanceof Command.ReturnToStandby)) {
      List<Step> fallbacks =
          steps(runWithConsent(devices(Assumption.NO_FENCE_ANSWERS))).stream()
              .filter(
                  step ->
                      step.kind() == DryRun.Kind.FENCE
                          || step.kind() == DryRun.Kind.WAIT
                          || (step.kind() == DryRun.Kind.REVOKE && expected.contains(step)))
              .toList();
      insertMissing(steps, fallbacks)
          .forEach(step -> conditions.put(step, fallbackCondition(step)));
    }
    if (allowed && devices.metDoubt()) {
      List<Step> worst = steps(runWithConsent(devices(Assumption.WORST_CASE)));
      insertMissing(steps, worst).forEach(step -> conditions.put(step, devices.worstCase()));
      expected.stream()
          .filter(step -> !worst.contains(step))
          .forEach(step -> conditions.put(step, devices.expectedCase()));
    }
    conditions.forEach(
        (step, condition) -> steps.set(steps.indexOf(step), step.onCondition(condition)));
    return steps;
  }

  private List<Step> steps(Trace trace) {
    return DryRunSteps.of(trace, fresh);
  }

  private AssumedDevices devices(Assumption assumption) {
    return new AssumedDevices(start, fresh, assumption);
  }

  private Trace run(Origin as, AssumedDevices devices) {
    return WhatIf.run(start.state(), start.facts(), new Request(as, command), devices);
  }

  /**
   * Runs the command as if the plan were enforced and any loss of data were accepted. That shows
   * the steps which lie behind a refusal.
   */
  private Trace runWithConsent(AssumedDevices devices) {
    PlanState enforced =
        start.state().withPlan(start.plan().withEnforcement(Plan.Enforcement.ENFORCE));
    return WhatIf.run(enforced, start.facts(), new Request(origin, real(command, true)), devices);
  }

  /**
   * The command that a dry run stands for. With consent, it passes every refusal that a flag can.
   */
  private static Command real(Command command, boolean consent) {
    if (command instanceof Command.Failover failover) {
      return (consent ? failover.withAcceptDataLoss(true).withExpectedGeneration(null) : failover)
          .withDryRun(false);
    } else if (command instanceof Command.EvacuationFailover evacuation) {
      return new Command.EvacuationFailover(
          (Command.Failover) real(evacuation.failover(), consent),
          evacuation.maxLossBytes(),
          false,
          evacuation.together());
    } else if (command instanceof Command.Recover recover) {
      return (consent ? recover.withAcceptDataLoss(true) : recover).withDryRun(false);
    } else if (command instanceof Command.ReturnToStandby standby) {
      return (consent ? standby.withExpectedGeneration(null) : standby).withDryRun(false);
    }
    throw new IllegalArgumentException("it has no dry run: " + command);
  }

  /** Why a run did not complete; empty if it did. */
  private List<Finding> blockers(Trace trace) {
    HistoryEntry ending = trace.ending().orElse(null);
    Operation operation = trace.end().state().operation();
    if (trace.reply() != null && !trace.wasAccepted()) {
      return trace.reply().refusals();
    } else if (ending != null && ending.event() == HistoryEntry.Event.COMPLETED) {
      return List.of();
    } else if (ending != null && ending.finding() != null) {
      return List.of(ending.finding());
    } else if (ending == null && operation != null && !operation.obstacles().isEmpty()) {
      return operation.obstacles();
    }
    return List.of(
        new Finding(
            Finding.Code.DEVICE_FAILING,
            ending == null ? null : ending.site(),
            ending == null ? "it would keep waiting for a device" : ending.message(),
            Remedy.status(start.name())));
  }

  private String fallbackCondition(Step step) {
    SiteEvidence site = start.at(step.site());
    if (step.target() == null) {
      return "no level is proof";
    }
    return site.canReach(site.site().target(step.target()).orElseThrow(), Action.FENCE)
        ? "no lower level is proof"
        : "node " + site.site().node() + " comes back";
  }

  /**
   * Inserts each step that only another run has, after the step that it follows there. Returns
   * those steps.
   */
  private static List<Step> insertMissing(List<Step> steps, List<Step> otherRun) {
    List<Step> inserted = new ArrayList<>();
    int position = 0;
    for (Step step : otherRun) {
      if (!steps.contains(step)) {
        steps.add(position, step);
        inserted.add(step);
      }
      position = Math.max(position, steps.indexOf(step) + 1);
    }
    return inserted;
  }
}
