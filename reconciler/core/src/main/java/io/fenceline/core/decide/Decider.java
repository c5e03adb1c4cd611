package io.fenceline.core.decide;

import io.fenceline.core.calls.DeviceCall;
import io.fenceline.core.calls.Want;
import io.fenceline.core.command.Request;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.Facts;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.requests.Desk;
import io.fenceline.core.rules.Rule;
import io.fenceline.core.rules.Rules;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import io.fenceline.core.sync.PlanChange;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Decides what a plan does next. It is a pure function. */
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
    boolean lost = !facts.remembered().equals(Generation.NONE) && state.phase() != Phase.RETIRED;
    Decision decision = decide(state, facts, request, lost, lost);
    // Nothing notices a store that goes back while a plan is frozen, so those ticks may repeat.
    boolean thaws = state.phase() == Phase.FROZEN && !decision.state().isFrozenOrRetired();
    return thaws ? decide(state, facts, request, lost, true) : decision;
  }

  private static Decision decide(
      PlanState state, Facts facts, @Nullable Request request, boolean lost, boolean leaps) {
    Draft draft =
        new Draft(
            leaps ? state.withTick(state.tick().max(facts.rememberedTick()).afterLoss()) : state,
            facts);
    if (state.tick().equals(Tick.ZERO)) {
      draft.note(HistoryEntry.Event.CREATED, null, "a new plan, waiting to be adopted");
    }
    Intake.run(draft);
    if (lost) {
      new Ledger(draft).freeze(facts.remembered(), loss(state.generation(), facts.remembered()));
    }
    Arbiter arbiter = new Arbiter(draft);
    Set<String> acted = new TreeSet<>();
    arbiter.arbitrate(settle(draft, request, acted));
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

  private static String loss(Generation stored, Generation remembered) {
    return (stored.isBelow(remembered)
            ? "a node remembers generation " + remembered + ", and the store has " + stored
            : "a node has seen more of generation " + stored + " than the store has")
        + ": the store was lost or restored";
  }

  /** Runs the rules until the state stops changing, and returns what they want then. */
  private static List<Want> settle(Draft draft, @Nullable Request request, Set<String> acted) {
    for (int pass = 0; pass < MAX_PASSES; pass++) {
      PlanState before = draft.state();
      if (before.phase() != Phase.RETIRED) {
        Rules.OBSERVING.forEach(rule -> apply(rule, draft, acted));
      }
      // Nothing acts on a conclusion that is still moving.
      if (draft.isStill(before)) {
        PlanChange.apply(draft);
        Desk.serve(draft, request);
      }
      for (Rule rule : Rules.ACTING) {
        if (draft.state().phase() != Phase.RETIRED && draft.isStill(before)) {
          apply(rule, draft, acted);
        }
      }
      List<Want> wants = draft.takeWants();
      if (draft.isStill(before)) {
        Releases.announce(draft, wants);
      }
      Lapses.run(draft, wants);
      if (draft.isStill(before)) {
        return wants;
      }
    }
    throw new BrokenInvariantException("the rules did not settle");
  }

  private static void apply(Rule rule, Draft draft, Set<String> acted) {
    PlanState before = draft.state();
    int wants = draft.wantCount();
    rule.apply(draft);
    if (draft.wantCount() > wants || !draft.isStill(before)) {
      acted.add(rule.name());
    }
  }
}
