package io.fenceline.core.whatif;

import io.fenceline.core.decider.Decider;
import io.fenceline.core.decider.Decision;
import io.fenceline.core.kernel.Facts;
import io.fenceline.core.kernel.PlanContext;
import io.fenceline.core.planchange.CommittedMoves;
import io.fenceline.core.planchange.SettingsTrials;
import io.fenceline.core.status.FailoverReadiness;
import io.fenceline.core.whatif.Preview.Effect;
import io.fenceline.core.whatif.Preview.MoveOutcome;
import io.fenceline.core.whatif.Preview.MovePreview;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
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

/** Puts a version of a plan before the decider itself, and throws the decision away. */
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
    // A new move would wait for readings, so it is judged apart, on the ones at hand.
    Move seen = state.sync().seenMove();
    Facts wanted = facts.apply(next == null ? null : next.withMove(seen));
    Decision decision = Decider.decide(state, wanted, null);
    Facts unchanged = facts.apply(asCommitted(state.plan()).withMove(seen));
    List<String> actions = new ArrayList<>(actions(decision));
    List<String> anyway = actions(Decider.decide(state, unchanged, null));
    actions.removeAll(anyway);

    PlanState after = decision.state();
    if (SettingsTrials.awaitFirstReading(after)) {
      Decision tried = Decider.decide(Assumptions.answering(state.plan(), after), wanted, null);
      List<String> further = new ArrayList<>(actions(tried));
      further.removeAll(anyway);
      further.removeAll(actions);
      actions.addAll(further);
      after = tried.state();
    }
    PlanContext afterwards = new PlanContext(Assumptions.answering(state.plan(), after), wanted);
    Move move = next == null || Objects.equals(next.move(), seen) ? null : next.move();
    MovePreview moving = move == null ? null : previewMove(afterwards, move);
    List<Finding> gaps =
        moving != null && moving.fate() == MoveOutcome.RUNS
            ? FailoverReadiness.gapsAfterMove(afterwards, moving.to())
            : FailoverReadiness.gaps(afterwards);
    return new Preview(
        state.plan().name(),
        effect(state, after, next),
        state.phase(),
        state.ownership().owner(),
        state.generation(),
        after.sync().held(),
        actions,
        moving,
        Assumptions.unread(state.plan(), after.plan()),
        FailoverReadiness.gaps(new PlanContext(state, unchanged)).isEmpty(),
        gaps.isEmpty(),
        gaps);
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
    DryRun run = CommittedMoves.forecast(context, move);
    boolean stale =
        context.state().phase() != Phase.PENDING
            && !move.fromGeneration().equals(context.state().generation());
    return new MovePreview(
        move.to(),
        run.allowed() ? MoveOutcome.RUNS : stale ? MoveOutcome.STALE : MoveOutcome.REFUSED,
        run);
  }

  private static List<String> actions(Decision decision) {
    return Stream.concat(
            decision.history().stream()
                .filter(entry -> entry.event() == HistoryEntry.Event.STARTED)
                .map(entry -> "start: " + entry.message()),
            decision.issued().stream()
                .filter(call -> call.action().changes())
                .map(call -> describe(decision.state().plan(), call)))
        .distinct()
        .toList();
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
