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
 * Each plan's last state that gave a lease answer, and the sites that this node has set about
 * fencing since.
 */
public final class LastKnownLeases {
  private final Map<PlanName, PlanState> states = new HashMap<>();
  private final Map<PlanName, Set<SiteName>> selfFenced = new HashMap<>();

  /** Takes a state that was read from the store, unless it is older than the one in hand. */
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
      // Only a fence and then a new start, which the state tells of, make a fenced site good again.
      if (newGeneration || (before != null && before.phase() == Phase.STOPPED)) {
        selfFenced.remove(plan);
      }
    }
  }

  public void selfFenceBegan(PlanName plan, SiteName site) {
    selfFenced.computeIfAbsent(plan, name -> new HashSet<>()).add(site);
  }

  /** A self-fence came to nothing, or has been undone since. */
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
