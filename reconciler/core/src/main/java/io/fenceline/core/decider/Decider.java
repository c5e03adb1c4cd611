package io.fenceline.core.decider;

import io.fenceline.core.planchange.PlanChanges;
import io.fenceline.core.sharedpower.PowerOnRequests;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.ReadingExpiry;
import io.fenceline.kernel.Rule;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Request;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Decides what one plan does next. It is a pure function: the leader calls it after every change to
 * the plan's records and whenever a timer runs out, and commits the result.
 */
public final class Decider {
  /** Far more steps than any one decision takes; only rules that undo each other reach it. */
  private static final int MAX_PASSES = 100;

  private Decider() {}

  /**
   * Decides once.
   *
   * @param state the stored state, or {@link PlanState#pending} for a plan that has none
   * @param request the oldest request that has no reply
   * @throws BrokenInvariantException rather than return a decision that breaks a promise
   */
  public static Decision decide(PlanState state, Facts facts, @Nullable Request request) {
    boolean storeLost =
        !facts.journalGeneration().equals(Generation.NONE) && state.phase() != Phase.RETIRED;
    Decision decision = decide(state, facts, request, storeLost, storeLost);
    // While a plan is frozen, a second loss of the store goes unnoticed, so ticks may have been
    // used twice. The decision that recovers the plan therefore skips ahead again.
    boolean unfreezes = state.phase() == Phase.FROZEN && !decision.state().isFrozenOrRetired();
    return unfreezes ? decide(state, facts, request, storeLost, true) : decision;
  }

  private static Decision decide(
      PlanState state,
      Facts facts,
      @Nullable Request request,
      boolean storeLost,
      boolean skipTicks) {
    Draft draft =
        new Draft(
            skipTicks
                ? state.withTick(state.tick().max(facts.journalTick()).afterStoreLoss())
                : state,
            facts);
    if (state.tick().equals(Tick.ZERO)) {
      draft.note(HistoryEntry.Event.CREATED, null, "a new plan, waiting to be adopted");
    }
    CallResults.apply(draft);
    if (storeLost) {
      new Ledger(draft)
          .freeze(
              facts.journalGeneration(),
              describeStoreLoss(state.generation(), facts.journalGeneration()));
    }
    Arbiter arbiter = new Arbiter(draft);
    Set<String> acted = new TreeSet<>();
    arbiter.arbitrate(runRulesUntilStable(draft, request, acted));
    List<DeviceCall> issued = arbiter.issued();
    boolean changed =
        !draft.state().equals(state)
            || !draft.history().isEmpty()
            || !issued.isEmpty()
            || !draft.closed().isEmpty()
            || !arbiter.cancelled().isEmpty();
    Invariants.check(state, draft, issued);
    return new Decision(
        changed ? draft.state().withTick(draft.now()) : state,
        draft.history(),
        issued,
        draft.closed(),
        arbiter.cancelled(),
        draft.reply(),
        draft.wakeIn(),
        acted);
  }

  private static String describeStoreLoss(Generation stored, Generation remembered) {
    return (stored.isBelow(remembered)
            ? "a node remembers generation " + remembered + ", and the store has " + stored
            : "a node has seen later changes to generation " + stored + " than the store has")
        + ": the store was lost or restored";
  }

  /** Runs the rules until the state stops changing, and returns what they want then. */
  private static List<Want> runRulesUntilStable(
      Draft draft, @Nullable Request request, Set<String> acted) {
    for (int pass = 0; pass < MAX_PASSES; pass++) {
      PlanState before = draft.state();
      if (before.phase() != Phase.RETIRED) {
        Rules.OBSERVING.forEach(rule -> apply(rule, draft, acted));
      }
      // If a rule has changed the state, start the next pass, so that nothing acts on
      // conclusions that are out of date.
      if (draft.isUnchangedFrom(before)) {
        PlanChanges.apply(draft);
        CommandDispatcher.serve(draft, request);
      }
      for (Rule rule : Rules.ACTING) {
        if (draft.state().phase() != Phase.RETIRED && draft.isUnchangedFrom(before)) {
          apply(rule, draft, acted);
        }
      }
      List<Want> wants = draft.takeWants();
      if (draft.isUnchangedFrom(before)) {
        PowerOnRequests.announce(draft, wants);
      }
      ReadingExpiry.apply(draft, wants);
      if (draft.isUnchangedFrom(before)) {
        return wants;
      }
    }
    throw new BrokenInvariantException("the rules did not settle");
  }

  private static void apply(Rule rule, Draft draft, Set<String> acted) {
    PlanState before = draft.state();
    int wants = draft.wantCount();
    rule.apply(draft);
    if (draft.wantCount() > wants || !draft.isUnchangedFrom(before)) {
      acted.add(rule.name());
    }
  }
}
