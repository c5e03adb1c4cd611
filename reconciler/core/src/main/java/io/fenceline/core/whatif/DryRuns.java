package io.fenceline.core.whatif;

import static java.util.stream.Collectors.joining;

import io.fenceline.core.decider.Decider;
import io.fenceline.core.decider.Decision;
import io.fenceline.core.standby.StandbyAssessment;
import io.fenceline.core.whatif.AssumedDevices.Assumption;
import io.fenceline.core.whatif.AssumedDevices.Doubt;
import io.fenceline.core.whatif.WhatIf.Trace;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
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
import io.fenceline.model.state.PendingPreflight;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Completes a dry run by running the real command with {@link WhatIf}. The leader makes its
 * decisions through {@link #decide}.
 *
 * <p>The decider itself answers a dry run with only an assessment of the readings: the refusals,
 * the evident blockers and the data at risk. This class adds the steps, the debts, and whatever
 * else would hold the operation up. It runs the expected case, then a case in which no fence
 * answers, for the fallback levels, and then a bad case for each device in doubt.
 */
public final class DryRuns {
  private static final BadCase SLOW_FAILURES =
      new BadCase(
          "each device that does not answer delays it by its whole time-out",
          "the devices that do not answer fail sooner",
          label -> true);

  private final PlanContext start;
  private final Origin origin;
  private final Command command;
  private final Tick fresh;

  /**
   * One way in which a run can go worse than expected.
   *
   * @param condition when it does, in words
   * @param otherwise the opposite, in words
   * @param failing which devices in doubt turn out badly
   */
  private record BadCase(String condition, String otherwise, Predicate<String> failing) {}

  private DryRuns(PlanContext start, Origin origin, Command command) {
    // The dry run lists what the command does. So no held commit applies during it, and no
    // automatic failover starts.
    Plan manual = start.plan().withFailover(start.plan().failover().withAutomatic(false));

    this.start =
        new PlanContext(
            start.state().withPlan(manual),
            start.facts().withDesired(null).withTakenDevices(Map.of()));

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

    List<BadCase> badCases = assessment.allowed() ? badCases(devices) : List.of();
    dryRun = withBlockersOf(badCases, dryRun);

    List<Step> steps = new ArrayList<>(assessment.steps());
    steps.addAll(withConditionalSteps(steps(expected), badCases));
    if (dryRun.goesThrough() && mayHaveDiverged()) {
      dryRun =
          dryRun.withSummary(
              dryRun.summary()
                  + ", but may still fail if its history has diverged, which cannot be checked now");
    }
    return dryRun
        .withSteps(
            withDebtsExplained(
                ShieldSteps.madeConditional(
                    steps, expected.end(), command instanceof Command.ReturnToStandby),
                expected))
        .withDebts(
            expected.end().allSites().stream()
                .filter(SiteEvidence::owesFence)
                .map(SiteEvidence::name)
                .toList());
  }

  /** Whether a return to standby would stop at a diverged history, and no reading rules one out. */
  private boolean mayHaveDiverged() {
    return command instanceof Command.ReturnToStandby standby
        && !standby.discardDiverged()
        && StandbyAssessment.hasUnknownRoute(start.at(standby.site()), fresh);
  }

  /**
   * A fence that is listed after the grant would read as "promote, then fence". It is an attempt to
   * collect a debt, such as that of an attested site, and is worded so.
   */
  private static List<Step> withDebtsExplained(List<Step> steps, Trace expected) {
    List<Step> worded = new ArrayList<>();
    boolean granted = false;
    for (Step step : steps) {
      granted |= step.kind() == DryRun.Kind.GRANT;
      if (granted && step.kind() == DryRun.Kind.FENCE && expected.everOwesFence(step.site())) {
        String text = step.site() + " still owes a fence, so keep trying to " + step.text();
        worded.add(new Step(step.kind(), step.site(), step.target(), text, step.onlyIf()));
      } else {
        worded.add(step);
      }
    }
    return worded;
  }

  /**
   * Each device in doubt turns out badly by itself. Then all do, including any that only a bad case
   * gets as far as calling.
   */
  private static List<BadCase> badCases(AssumedDevices expected) {
    List<Doubt> doubts = expected.doubts();
    if (doubts.isEmpty()) {
      return expected.metFailure() ? List.of(SLOW_FAILURES) : List.of();
    }
    List<BadCase> cases = new ArrayList<>();

    doubts.forEach(
        doubt -> cases.add(new BadCase(doubt.badCase(), doubt.goodCase(), doubt.label()::equals)));
    cases.add(
        new BadCase(
            doubts.stream().map(Doubt::badCase).collect(joining(" and ")),
            doubts.stream().map(Doubt::goodCase).collect(joining(" or ")),
            label -> true));
    return cases;
  }

  /**
   * Adds what would hold the operation up only in a bad case. For example, a crashed owner is
   * expected to start as a standby and give its last position. If it cannot start, the loss window
   * counts instead, and the failover may stop to ask for consent.
   */
  private DryRun withBlockersOf(List<BadCase> badCases, DryRun expected) {
    // Under a new id the preflight is taken again, and its time counts towards the loss window.
    Origin later = new Origin(new OperationId(origin.id() + "-later"), origin.who(), origin.why());
    DryRun dryRun = expected;
    Set<Finding> listed = new HashSet<>(expected.blockers());
    for (BadCase bad : badCases) {
      Trace trace = run(later, devices(Assumption.WORST_CASE).failing(bad.failing()));
      // Time-outs do not change what blocks an operation, but they can get it refused first.
      if (expected.goesThrough() || !bad.equals(SLOW_FAILURES) || !trace.wasAccepted()) {
        List<Finding> further = new ArrayList<>(blockers(trace));
        further.removeAll(listed);
        listed.addAll(further);
        further.replaceAll(
            blocker -> blocker.withMessage("if " + bad.condition() + ": " + blocker.message()));
        dryRun = dryRun.heldUpBy(further, " if " + bad.condition());
      }
    }
    return dryRun;
  }

  /** Adds the fallback levels, and the steps that depend on a device in doubt. */
  private List<Step> withConditionalSteps(List<Step> expected, List<BadCase> badCases) {
    List<Step> steps = new ArrayList<>(expected);
    Map<Step, String> conditions = new HashMap<>();
    List<Step> fallbacks =
        new ArrayList<>(steps(runWithConsent(devices(Assumption.NO_FENCE_ANSWERS))));
    fallbacks.removeIf(
        step ->
            step.kind() != DryRun.Kind.FENCE
                && step.kind() != DryRun.Kind.WAIT
                && !(step.kind() == DryRun.Kind.REVOKE && expected.contains(step)));
    if (command instanceof Command.ReturnToStandby) {
      // The debt that is recorded before a power-on is collected if the command then fails.
      fallbacks.removeAll(expected);
      steps.addAll(fallbacks);
      fallbacks.forEach(step -> conditions.put(step, "the return to standby fails"));
    } else {
      insertMissing(steps, fallbacks)
          .forEach(step -> conditions.put(step, fallbackCondition(step)));
    }

    for (BadCase bad : badCases) {
      List<Step> worse =
          steps(runWithConsent(devices(Assumption.WORST_CASE).failing(bad.failing())));
      insertMissing(steps, worse).forEach(step -> conditions.put(step, bad.condition()));
      expected.stream()
          .filter(step -> !worse.contains(step))
          .forEach(step -> conditions.putIfAbsent(step, bad.otherwise()));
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
    } else if (command instanceof Command.Restart restart) {
      return (consent ? restart.withExpectedGeneration(null) : restart).withDryRun(false);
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

    if (trace.reply() != null && !trace.wasAccepted()) {
      return trace.reply().refusals();
    } else if (ending != null && ending.event() == HistoryEntry.Event.COMPLETED) {
      return List.of();
    } else if (ending != null && ending.finding() != null) {
      return List.of(ending.finding());
    } else if (ending == null && !trace.lastObstacles().isEmpty()) {
      return trace.lastObstacles();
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
      return "no level confirms the fence";
    }
    return site.canReach(site.site().target(step.target()).orElseThrow(), Action.FENCE)
        ? "no lower level confirms the fence"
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
