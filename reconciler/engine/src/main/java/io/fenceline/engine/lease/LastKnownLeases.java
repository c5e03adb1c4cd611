package io.fenceline.engine.lease;

import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The last known state of each plan, from which {@link LeaseReader#leaseOrLast} repeats an answer
 * while the store is down. It has none for a site that this node has begun to self-fence. It
 * belongs to the site loop.
 */
public final class LastKnownLeases {
  private final Map<PlanName, PlanState> states = new HashMap<>();
  private final Map<PlanName, Set<SiteName>> selfFenced = new HashMap<>();

  /** Takes a state that was read from the store, unless a newer one is already known. */
  public void observe(PlanState state) {
    PlanName plan = state.plan().name();
    PlanState before = states.get(plan);
    boolean newGeneration = before == null || before.generation().isBelow(state.generation());
    if (before != null
        && !newGeneration
        && (state.generation().isBelow(before.generation())
            || state.tick().isBefore(before.tick()))) {
      return;
    }
    if (state.phase() != Phase.FROZEN) {
      states.put(plan, state);
      // After a new grant, or once the state shows the stop, the state itself tells the truth.
      if (newGeneration || (before != null && before.phase() == Phase.STOPPED)) {
        selfFenced.remove(plan);
      }
    }
  }

  public void selfFenceBegan(PlanName plan, SiteName site) {
    selfFenced.computeIfAbsent(plan, name -> new HashSet<>()).add(site);
  }

  /** The self-fence stopped nothing, or the site has been started again since. */
  public void selfFenceUndone(PlanName plan, SiteName site) {
    selfFenced.computeIfPresent(
        plan, (name, sites) -> sites.remove(site) && sites.isEmpty() ? null : sites);
  }

  /** The state to repeat an answer from. */
  public Optional<PlanState> stateFor(PlanName plan, SiteName site) {
    return Optional.ofNullable(states.get(plan))
        .filter(
            state ->
                state.phase() != Phase.RETIRED
                    && state.sites().containsKey(site)
                    && !selfFenced.getOrDefault(plan, Set.of()).contains(site));
  }
}
