package io.fenceline.sim.promises;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Judges what evacuations do, from the store alone. */
public final class EvacuationPromises {
  private final Map<OperationId, Evacuation> evacuations = new HashMap<>();
  private final Map<PlanName, PlanState> states = new HashMap<>();

  /** For each evacuation, the plans that have served away from its site since it began. */
  private final Map<OperationId, Set<PlanName>> arrived = new HashMap<>();

  /** For each evacuation, every plan's generation when it began. */
  private final Map<OperationId, Map<PlanName, Generation>> generations = new HashMap<>();

  /** The plans that an operator has failed over by hand, which overrides the order. */
  private final Set<PlanName> overridden = new HashSet<>();

  private boolean storeLost;

  public void commanded(PlanName plan, Command command) {
    if (command instanceof Command.Failover) {
      overridden.add(plan);
    }
  }

  /** The store no longer shows all that has happened. */
  public void storeLost() {
    storeLost = true;
  }

  public void stored(Evacuation evacuation) {
    if (evacuations.put(evacuation.id(), evacuation) == null) {
      arrived.put(evacuation.id(), new HashSet<>());
      generations.put(evacuation.id(), new HashMap<>());
      states.forEach(
          (plan, state) -> {
            requireNonNull(generations.get(evacuation.id())).put(plan, state.generation());
            noteArrival(evacuation, state);
          });
    }
  }

  public void stored(PlanState state) {
    states.put(state.plan().name(), state);
    evacuations.values().forEach(evacuation -> noteArrival(evacuation, state));
  }

  /** Called before the state that the same transaction wrote. */
  public void recorded(PlanName plan, HistoryEntry entry) {
    Evacuation evacuation = entry.operation() == null ? null : evacuations.get(entry.operation());
    PlanState before = states.get(plan);
    if (evacuation == null || before == null || storeLost) {
      return;
    }
    if (entry.event() == HistoryEntry.Event.STARTED) {
      Promise.AN_EVACUATION_MOVES_ONLY_WHAT_WAS_ASKED.require(
          evacuation.state().isOpen() && !evacuation.order().dryRun(),
          () -> plan + " is moved by " + evacuation);
      Generation selectedAt = requireNonNull(generations.get(evacuation.id())).get(plan);
      Promise.AN_EVACUATION_MOVES_ONLY_WHAT_WAS_ASKED.require(
          selectedAt == null || !selectedAt.isBelow(before.generation()),
          () -> plan + " is moved by " + evacuation.id() + ", and has moved since that began");
    } else if (entry.event() == HistoryEntry.Event.GRANTED
        && EvacuationOrder.sitesNamed(evacuation.order().to(), before.plan()).contains(entry.site())
        && !overridden.contains(plan)) {
      for (PlanName earlier : before.plan().dependsOn()) {
        Promise.AN_EVACUATION_KEEPS_ITS_ORDER.require(
            !states.containsKey(earlier)
                || requireNonNull(arrived.get(evacuation.id())).contains(earlier),
            () -> plan + " is granted to " + entry.site() + " before " + earlier + " is active");
      }
    }
  }

  private void noteArrival(Evacuation evacuation, PlanState state) {
    if (state.phase() == Phase.RETIRED
        || (state.phase() == Phase.ACTIVE
            && evacuation.order().sources(state.plan()).stream().noneMatch(state::isOwner))) {
      requireNonNull(arrived.get(evacuation.id())).add(state.plan().name());
    }
  }
}
