package io.fenceline.engine.site;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Each plan's last state that gave a lease answer, and the sites that this node has set about
 * fencing since.
 */
public final class LastKnown {
  private final Map<PlanName, PlanState> states = new HashMap<>();
  private final Map<PlanName, Set<SiteName>> fenced = new HashMap<>();

  /** Takes a state that was read from the store, unless it is older than the one in hand. */
  public void saw(PlanState state) {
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
        fenced.remove(plan);
      }
    }
  }

  void fencing(PlanName plan, SiteName site) {
    fenced.computeIfAbsent(plan, name -> new HashSet<>()).add(site);
  }

  /** A self-fence came to nothing, or has been undone since. */
  void spared(PlanName plan, SiteName site) {
    fenced.computeIfPresent(
        plan, (name, sites) -> sites.remove(site) && sites.isEmpty() ? null : sites);
  }

  /** The state to repeat an answer from. */
  public Optional<PlanState> of(PlanName plan, SiteName site) {
    return Optional.ofNullable(states.get(plan))
        .filter(
            state ->
                state.phase() != Phase.RETIRED
                    && state.sites().containsKey(site)
                    && !fenced.getOrDefault(plan, Set.of()).contains(site));
  }
}
