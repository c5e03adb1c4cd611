package io.fenceline.engine.mirror;

import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Every plan's {@link PlanEntry}, with indexes so that no frequent query has to visit all plans.
 */
public final class PlanTable {
  private final ConcurrentNavigableMap<PlanName, PlanEntry> inOrder = new ConcurrentSkipListMap<>();
  private final Map<PlanName, PlanEntry> byName = new ConcurrentHashMap<>();
  private final Set<PlanName> inForce = ConcurrentHashMap.newKeySet();
  private final Set<PlanName> retired = new ConcurrentSkipListSet<>();
  private final Set<PlanName> unreadable = new ConcurrentSkipListSet<>();

  private final AtomicLong editCount = new AtomicLong();

  /** How many plans have a readable state and are not retired. */
  public int countInForce() {
    return inForce.size();
  }

  /**
   * A counter that rises after a plan in force has been added, changed or dropped. A caller can
   * cache the list of plans until it does.
   */
  public long editCount() {
    return editCount.get();
  }

  /** In name order. */
  public Set<PlanName> retired() {
    return Collections.unmodifiableSet(retired);
  }

  /** The plans whose state cannot be read. */
  public Set<PlanName> unreadable() {
    return Collections.unmodifiableSet(unreadable);
  }

  PlanEntry get(PlanName name) {
    PlanEntry entry = byName.get(name);
    return entry == null ? PlanEntry.empty(name) : entry;
  }

  Collection<PlanEntry> after(@Nullable PlanName name) {
    return Collections.unmodifiableCollection(
        name == null ? inOrder.values() : inOrder.tailMap(name, false).values());
  }

  void put(PlanEntry entry) {
    PlanName name = entry.name();
    PlanEntry kept = entry.isEmpty() ? null : entry;
    boolean edited = !inForce(get(name)).equals(inForce(entry));
    byName.compute(name, (same, old) -> kept);
    inOrder.compute(name, (same, old) -> kept);
    boolean damaged =
        !entry.faults().isEmpty() && entry.faults().containsKey(StoreKeys.planState(name));
    Stored<PlanState> stored = damaged ? null : entry.stored();
    boolean isRetired = stored != null && stored.value().phase() == Phase.RETIRED;
    setMembership(unreadable, name, damaged);
    setMembership(retired, name, isRetired);
    setMembership(inForce, name, stored != null && !isRetired);
    if (edited) {
      editCount.incrementAndGet();
    }
  }

  static Optional<Plan> inForce(PlanEntry entry) {
    return entry.state().filter(state -> state.phase() != Phase.RETIRED).map(PlanState::plan);
  }

  private static void setMembership(Set<PlanName> set, PlanName name, boolean belongs) {
    if (belongs) {
      set.add(name);
    } else {
      set.remove(name);
    }
  }
}
