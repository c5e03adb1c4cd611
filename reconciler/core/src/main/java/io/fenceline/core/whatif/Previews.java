package io.fenceline.core.whatif;

import io.fenceline.core.decider.Decision;
import io.fenceline.core.failover.Eligibility;
import io.fenceline.core.failover.FailoverAssessment;
import io.fenceline.core.planchange.CommittedMoves;
import io.fenceline.core.planchange.PlanDiff;
import io.fenceline.core.replication.ReplicationStatus;
import io.fenceline.core.status.FailoverReadiness;
import io.fenceline.core.whatif.Preview.Effect;
import io.fenceline.core.whatif.Preview.MoveOutcome;
import io.fenceline.core.whatif.Preview.MovePreview;
import io.fenceline.core.whatif.WhatIf.Trace;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.RequiredStandbys;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Request;
import io.fenceline.model.plan.Move;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says what a commit would do to a plan, for pull request reviews and {@code fenceline diff}. It
 * gives the commit's version of the plan to {@link WhatIf}, so it calls no driver and goes by the
 * last readings.
 */
public final class Previews {
  private Previews() {}

  /**
   * Previews one plan.
   *
   * @param state the stored state, or {@link PlanState#pending} for a plan that has none
   * @param next the plan as the commit has it; null if it has none
   * @param facts gives the facts as they would be if Git held a version of the plan
   */
  public static Preview of(
      PlanState state, @Nullable Plan next, Function<@Nullable Plan, Facts> facts) {
    // A new move is left out of this run, and gets a dry run of its own below.
    Move seen = state.sync().seenMove();
    Facts wanted = facts.apply(next == null ? null : next.withMove(seen));
    Facts unchanged = facts.apply(asCommitted(state.plan()).withMove(seen));
    Trace trace = untilFirstChanges(state, wanted);
    List<String> actions = new ArrayList<>(actions(trace));
    if (!actions.isEmpty()) {
      actions.removeAll(actions(untilFirstChanges(state, unchanged)));
    }

    PlanContext afterwards = trace.end();
    PlanState after = afterwards.state();

    Move move = next == null || Objects.equals(next.move(), seen) ? null : next.move();
    MovePreview moving = move == null ? null : previewMove(afterwards, move);
    List<Finding> gaps =
        moving != null && moving.fate() == MoveOutcome.RUNS
            ? FailoverReadiness.gapsAfterMove(afterwards, moving.to())
            : FailoverReadiness.gaps(afterwards);
    PlanContext now = new PlanContext(state, unchanged);
    if (!RequiredStandbys.isManaged(now)) {
      // If the commit turns managed replication on, a ready standby is in sync a moment later.
      gaps = gaps.stream().filter(gap -> gap.code() != Finding.Code.NOT_IN_SYNC).toList();
    }
    return new Preview(
        state.plan().name(),
        effect(state, after, next),
        state.phase(),
        state.ownership().owner(),
        state.generation(),
        after.sync().held(),
        actions,
        moving,
        untested(state.plan(), after.plan()),
        FailoverReadiness.gaps(now).isEmpty(),
        gaps.isEmpty(),
        gaps,
        ReplicationStatus.of(now));
  }

  private static Trace untilFirstChanges(PlanState state, Facts facts) {
    PlanContext start = new PlanContext(state, facts);
    return WhatIf.run(
        state,
        facts,
        null,
        new AssumedDevices(start, Tick.ZERO, AssumedDevices.Assumption.READS_ONLY));
  }

  /** The targets with new settings, as {@code SITE/TARGET}. */
  private static List<String> untested(Plan before, Plan after) {
    PlanDiff diff = new PlanDiff(before, after);
    return after.sites().values().stream()
        .flatMap(
            site ->
                site.targets().stream()
                    .filter(target -> diff.isUntested(site.name(), target.name()))
                    .map(target -> AssumedDevices.label(site, target)))
        .toList();
  }

  /** The plan in force without what only the cluster adds to it. */
  private static Plan asCommitted(Plan inForce) {
    Map<SiteName, Site> sites = new TreeMap<>(inForce.withoutTrials().sites());
    sites.values().removeIf(Site::kept);
    return inForce.withSites(sites);
  }

  private static Effect effect(PlanState before, PlanState after, @Nullable Plan next) {
    if (before.phase() == Phase.RETIRED) {
      return after.phase() == Phase.RETIRED ? Effect.UNCHANGED : Effect.REVIVED;
    }
    if (next == null) {
      return Effect.ORPHANED;
    }
    if (after.phase() == Phase.RETIRED) {
      return Effect.RETIRED;
    }
    if (before.tick().equals(Tick.ZERO)) {
      return after.sync().held().isEmpty() ? Effect.CREATED : Effect.PARTLY_HELD;
    }
    boolean changed = !after.plan().withoutTrials().equals(before.plan().withoutTrials());
    if (!after.sync().held().isEmpty()) {
      return changed ? Effect.PARTLY_HELD : Effect.HELD;
    }
    return changed ? Effect.APPLIED : Effect.UNCHANGED;
  }

  private static MovePreview previewMove(PlanContext context, Move move) {
    Command.Failover failover = CommittedMoves.failover(move);
    List<Finding> refusals =
        CommittedMoves.refusal(context, move)
            .map(List::of)
            .orElseGet(() -> Eligibility.refusalsByState(context, failover));
    DryRun run =
        refusals.isEmpty()
            ? DryRuns.complete(
                FailoverAssessment.of(context, failover, context.now()),
                context,
                new Request(new Origin(new OperationId("preview"), "", ""), failover))
            : DryRun.assessed(
                "a failover of " + context.name() + " to " + move.to(), "", refusals, List.of());
    boolean stale =
        context.state().phase() != Phase.PENDING
            && !move.fromGeneration().equals(context.state().generation());
    return new MovePreview(
        move.to(),
        run.allowed() ? MoveOutcome.RUNS : stale ? MoveOutcome.STALE : MoveOutcome.REFUSED,
        run);
  }

  private static List<String> actions(Trace trace) {
    return trace.rounds().stream().flatMap(round -> actions(round.decision())).distinct().toList();
  }

  private static Stream<String> actions(Decision decision) {
    return Stream.concat(
        decision.history().stream()
            .filter(entry -> entry.event() == HistoryEntry.Event.STARTED)
            .map(entry -> "start: " + entry.message()),
        decision.issued().stream()
            .filter(call -> call.action().changes())
            .map(call -> describe(decision.state().plan(), call)));
  }

  private static String describe(Plan plan, DeviceCall call) {
    Target target = plan.site(call.site()).target(call.target()).orElseThrow();
    String label = call.site() + "/" + call.target() + " (" + target.driver() + ")";
    if (call.action() == Action.STANDBY) {
      return "point " + label + " at the owner";
    }
    boolean fences = call.action() == Action.FENCE;
    if (target.isShield()) {
      return (fences ? "raise the shield " : "lower the shield ") + label;
    }
    return (fences ? "fence " : "unfence ") + label;
  }
}
