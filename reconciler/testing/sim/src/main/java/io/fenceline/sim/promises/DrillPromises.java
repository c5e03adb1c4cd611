package io.fenceline.sim.promises;

import static java.util.Objects.requireNonNull;

import io.fenceline.driver.Outcome;
import io.fenceline.engine.journal.JournalledDrill;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.DrillResult;
import io.fenceline.model.state.DrillState;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.Coverage;
import io.fenceline.sim.SimNode;
import io.fenceline.sim.world.SimCopy;
import io.fenceline.sim.world.SimInstance;
import io.fenceline.sim.world.Waiver;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Compares what the nodes say of their drills with what happened to the copies. */
public final class DrillPromises {
  /** How a drill can end, for the coverage counts. */
  public enum Ending {
    PASSED,
    FAILED,
    CANCELLED
  }

  /** What really happened to one copy. */
  private static final class Facts {
    boolean promoted;
    boolean checkFailed;
    int checksPassed;
  }

  /** A copy on a disk, and the node that made it. */
  private record Copy(SimInstance instance, SimNode node, String journalKey, Facts facts) {}

  private final Coverage coverage;

  /** A node that restarts before any report has arrived makes the drill's copy again. */
  private final Map<OperationId, List<Facts>> attempts = new HashMap<>();

  /** The fewest checks that the plan has had during each drill. */
  private final Map<OperationId, Integer> checksDue = new HashMap<>();

  private final Map<PlanName, OperationId> running = new HashMap<>();
  private final List<Copy> copies = new ArrayList<>();
  private final List<SimInstance> unjournalled = new ArrayList<>();

  /** By node: the plan whose drill last began there. */
  private final Map<SimNode, PlanName> turns = new HashMap<>();

  public DrillPromises(Coverage coverage) {
    this.coverage = coverage;
  }

  /** A call of a drill is about to start. Removals never wait for their turn. */
  public void beginning(SimNode node, Map<String, String> journal, SimInstance at, Action call) {
    if (call == Action.MEASURE_LAG) {
      turns.put(node, at.plan());
    } else if (call != Action.REMOVE_COPY) {
      requireTurn(node, at);
    }
    if (call == Action.MAKE_COPY) {
      JournalledDrill entry = JournalledDrill.in(journal).get(at.plan());
      Promise.NO_COPY_IS_FORGOTTEN.require(
          entry != null && !at.copy().exists(),
          () -> "a copy of " + at + " is begun over another, or with no entry in the journal");
      unjournalled.remove(at);
      Facts facts = new Facts();
      attempts.computeIfAbsent(requireNonNull(entry).drill(), id -> new ArrayList<>()).add(facts);
      copies.add(new Copy(at, node, JournalledDrill.key(at.plan()), facts));
    }
  }

  /** A call of a drill has run to its end. */
  public void finished(SimNode node, SimInstance at, Action call, CallResult result) {
    if (call != Action.REMOVE_COPY) {
      requireTurn(node, at);
    }
    boolean done = requireNonNull(result.outcome()).kind() == Outcome.Kind.DONE;
    for (Copy copy : copies) {
      if (copy.instance.equals(at)) {
        copy.facts.promoted |= at.copy().stage() == SimCopy.Stage.PROMOTED;
        copy.facts.checksPassed += call == Action.CHECK_COPY && done ? 1 : 0;
        copy.facts.checkFailed |= call == Action.CHECK_COPY && !done;
      }
    }
    copies.removeIf(copy -> !copy.instance.copy().exists());
  }

  private void requireTurn(SimNode node, SimInstance at) {
    Promise.ONE_DRILL_AT_A_TIME.require(
        at.plan().equals(turns.get(node)),
        () -> "node %s drills %s and %s".formatted(node.name(), at.plan(), turns.get(node)));
  }

  public void afterStep() {
    for (int i = 0; i < copies.size(); i++) {
      Copy copy = copies.get(i);
      if (!copy.node.hasInJournal(copy.journalKey)) {
        throw Promise.NO_COPY_IS_FORGOTTEN.broken(
            "the copy of " + copy.instance + " is not in its node's journal");
      }
    }
  }

  /** The node's copies must still be gone once the faults have ended. */
  public void journalLost(SimNode node) {
    copies.stream()
        .filter(copy -> copy.node.equals(node))
        .forEach(copy -> unjournalled.add(copy.instance));
    copies.removeIf(copy -> copy.node.equals(node));
  }

  /** With both the journal and the store gone, nothing records a copy, and a person removes it. */
  public void storeLost(boolean journaledByAll) {
    running.clear();
    for (SimInstance instance : journaledByAll ? List.<SimInstance>of() : unjournalled) {
      if (instance.copy().exists()) {
        coverage.reached(Waiver.BROKEN_ASSUMPTION);
        instance.copy().removeByHand();
      }
    }
  }

  /** Comes after the history entries of the same decision. */
  public void stored(PlanState state, Predicate<OperationId> hasEnded) {
    DrillState.Run run = state.drills().running();
    OperationId before = running.remove(state.plan().name());
    Promise.AN_OPERATION_ENDS_ONCE.require(
        before == null
            || (run != null && run.origin().id().equals(before))
            || hasEnded.test(before),
        () -> "the drill " + before + " is gone, and never ended");
    if (run == null) {
      return;
    }
    coverage.reached(run.report().step());
    Promise.A_FAILOVER_NEVER_WAITS_FOR_A_DRILL.require(
        state.operation() == null, () -> "the drill " + run.origin().id() + " goes on");
    if (run.keptUntil() == null) {
      running.put(state.plan().name(), run.origin().id());
    }
    checksDue.merge(run.origin().id(), state.plan().drill().checks().size(), Math::min);
  }

  public void recorded(HistoryEntry entry) {
    Integer due = checksDue.get(entry.operation());
    DrillResult result = entry.drill();
    if (due == null) {
      return;
    }
    if (entry.event() == HistoryEntry.Event.FAILED) {
      coverage.reached(result == null ? Ending.CANCELLED : Ending.FAILED);
    } else if (entry.event() == HistoryEntry.Event.COMPLETED) {
      coverage.reached(Ending.PASSED);
      int listed = requireNonNull(result).checks().size();
      Promise.A_PASSED_DRILL_IS_TRUE.require(
          listed >= due
              && attempts.getOrDefault(entry.operation(), List.of()).stream()
                  .anyMatch(
                      facts ->
                          facts.promoted && !facts.checkFailed && facts.checksPassed == listed),
          () -> entry.message() + ", but no promoted copy passed " + due + " checks");
    }
  }
}
