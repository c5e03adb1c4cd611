package io.fenceline.core.merge;

import io.fenceline.core.calls.DeviceCall;
import io.fenceline.core.command.DryRun;
import io.fenceline.core.command.Finding;
import io.fenceline.core.decide.Decider;
import io.fenceline.core.decide.Decision;
import io.fenceline.core.evidence.Facts;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.merge.Preview.Effect;
import io.fenceline.core.merge.Preview.Fate;
import io.fenceline.core.merge.Preview.MovePreview;
import io.fenceline.core.plan.Move;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.requests.Moves;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import io.fenceline.core.sync.Trials;
import io.fenceline.core.view.Preparedness;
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
    if (Trials.areAwaited(after)) {
      Decision tried = Decider.decide(Assumptions.answering(state.plan(), after), wanted, null);
      List<String> further = new ArrayList<>(actions(tried));
      further.removeAll(anyway);
      further.removeAll(actions);
      actions.addAll(further);
      after = tried.state();
    }
    Situation afterwards = new Situation(Assumptions.answering(state.plan(), after), wanted);
    Move move = next == null || Objects.equals(next.move(), seen) ? null : next.move();
    MovePreview moving = move == null ? null : judge(afterwards, move);
    List<Finding> gaps =
        moving != null && moving.fate() == Fate.RUNS
            ? Preparedness.gapsAfterMove(afterwards, moving.to())
            : Preparedness.gaps(afterwards);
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
        Preparedness.gaps(new Situation(state, unchanged)).isEmpty(),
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

  private static MovePreview judge(Situation situation, Move move) {
    DryRun run = Moves.forecast(situation, move);
    boolean stale =
        situation.state().phase() != Phase.PENDING
            && !move.fromGeneration().equals(situation.state().generation());
    return new MovePreview(
        move.to(), run.allowed() ? Fate.RUNS : stale ? Fate.STALE : Fate.REFUSED, run);
  }

  private static List<String> actions(Decision decision) {
    return Stream.concat(
            decision.history().stream()
                .filter(entry -> entry.event() == HistoryEntry.Event.STARTED)
                .map(entry -> "start: " + entry.message()),
            decision.issued().stream()
                .filter(call -> call.action().changes())
                .map(call -> words(decision.state().plan(), call)))
        .distinct()
        .toList();
  }

  private static String words(Plan plan, DeviceCall call) {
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
