package io.fenceline.engine.mirror;

import io.fenceline.engine.store.HashedPlan;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which plans in force use each device. A decision asks it before it gives a plan a new device, so
 * that two plans never fence the same one unless both share it.
 */
final class DeviceIndex {
  /** By device, the plans that use it, and whether each shares it. */
  private final Map<String, Map<PlanName, Boolean>> holders = new ConcurrentHashMap<>();

  /**
   * The plans that have a decommissioned site. Such a site gives up a device that Git assigns to
   * another plan, so every commit concerns these plans.
   */
  private final Set<PlanName> decommissioning = ConcurrentHashMap.newKeySet();

  private volatile Committed committed = new Committed(null, Map.of());

  /**
   * By device, the plans that use it in the accepted commit. It is built only when a plan needs it.
   */
  private record Committed(@Nullable String commit, Map<String, List<Plan>> byDevice) {}

  Set<PlanName> decommissioning() {
    return Collections.unmodifiableSet(decommissioning);
  }

  /**
   * Returns whether the plan has released a device or begun to share one. Another plan may be
   * waiting for that.
   */
  boolean update(PlanEntry before, PlanEntry after) {
    if (after
        .state()
        .filter(
            state -> state.sites().values().stream().anyMatch(site -> site.decommission() != null))
        .isPresent()) {
      decommissioning.add(after.name());
    } else {
      decommissioning.remove(after.name());
    }
    if (Objects.equals(inForce(before), inForce(after))) {
      return false;
    }
    Set<String> held = devices(after);
    Plan plan = inForce(after);
    boolean nowShared = false;
    for (String device : held) {
      boolean shares = plan != null && plan.sharesDevice(device);
      Boolean shared = setHolder(device, after.name(), shares);
      nowShared |= shares && Boolean.FALSE.equals(shared);
    }
    List<String> released =
        devices(before).stream().filter(device -> !held.contains(device)).toList();
    released.forEach(device -> setHolder(device, before.name(), null));
    return nowShared || !released.isEmpty();
  }

  /**
   * Records whether a plan shares a device, or with null that it no longer uses it. Returns the
   * previous value.
   */
  private @Nullable Boolean setHolder(String device, PlanName plan, @Nullable Boolean shares) {
    Map<PlanName, Boolean> before = holders.getOrDefault(device, Map.of());
    Map<PlanName, Boolean> after = new HashMap<>(before);
    after.compute(plan, (same, old) -> shares);
    holders.compute(device, (same, old) -> after.isEmpty() ? null : Map.copyOf(after));
    return before.get(plan);
  }

  /**
   * The devices that Git's version would add to a plan and that another plan already uses, each
   * with that plan.
   */
  Map<String, PlanName> taken(PlanEntry entry, Plan wanted) {
    PlanState working = entry.state().filter(state -> state.phase() != Phase.PENDING).orElse(null);
    if (working != null && wanted.equals(inForce(entry))) {
      return Map.of();
    }
    Set<String> added = new TreeSet<>(wanted.devices());
    if (working != null) {
      // A device that the plan stops sharing counts as added, since no other plan may then use it.
      Set<String> kept = new TreeSet<>(devices(entry));
      kept.removeIf(device -> working.plan().sharesDevice(device) && !wanted.sharesDevice(device));
      added.removeAll(kept);
    }
    return heldByOthers(entry, added, wanted);
  }

  /**
   * The devices of a frozen plan that another plan uses too. That happens when a restore brings
   * back a plan whose devices have since gone to another.
   */
  Map<String, PlanName> inherited(PlanEntry entry) {
    return entry
        .state()
        .filter(state -> state.phase() == Phase.FROZEN)
        .map(state -> heldByOthers(entry, devices(entry), state.plan()))
        .orElse(Map.of());
  }

  /**
   * The devices of dropped sites that another plan now uses, in force or in Git. It covers the
   * sites that Git has dropped from a retired plan, or after they were decommissioned. Firing such
   * a device would hit the other plan's host.
   */
  Map<String, PlanName> reused(PlanEntry entry, Plan wanted, DesiredPlans desiredPlans) {
    PlanState state = entry.state().orElse(null);
    if (state == null
        || (state.phase() == Phase.RETIRED
            ? wanted.retired()
            : !decommissioning.contains(entry.name()))) {
      return Map.of();
    }
    Set<String> dropped =
        state.plan().sites().values().stream()
            .filter(site -> !wanted.sites().containsKey(site.name()))
            .filter(
                site ->
                    state.phase() == Phase.RETIRED
                        || state.site(site.name()).decommission() != null)
            .flatMap(site -> site.targets().stream())
            .map(Target::device)
            .collect(Collectors.toSet());
    Map<String, PlanName> reused = heldByOthers(entry, dropped, state.plan());
    for (String device : dropped) {
      committed(desiredPlans).getOrDefault(device, List.of()).stream()
          .filter(other -> !other.name().equals(entry.name()))
          .filter(other -> !(other.sharesDevice(device) && state.plan().sharesDevice(device)))
          .findFirst()
          .ifPresent(other -> reused.put(device, other.name()));
    }
    return reused;
  }

  private Map<String, List<Plan>> committed(DesiredPlans desiredPlans) {
    Committed known = committed;
    String commit = desiredPlans.source().acceptedCommit();
    if (!Objects.equals(known.commit(), commit)) {
      Map<String, List<Plan>> byDevice = new HashMap<>();
      desiredPlans.plans().values().stream()
          .map(HashedPlan::plan)
          .filter(plan -> !plan.retired())
          .forEach(
              plan ->
                  plan.devices()
                      .forEach(
                          device ->
                              byDevice
                                  .computeIfAbsent(device, same -> new ArrayList<>())
                                  .add(plan)));
      known = new Committed(commit, byDevice);
      committed = known;
    }
    return known.byDevice();
  }

  private Map<String, PlanName> heldByOthers(PlanEntry entry, Set<String> devices, Plan asking) {
    Map<String, PlanName> taken = new TreeMap<>();
    for (String device : devices) {
      boolean shares = asking.sharesDevice(device);
      holders.getOrDefault(device, Map.of()).entrySet().stream()
          .filter(holder -> !(shares && holder.getValue()))
          .map(Map.Entry::getKey)
          .filter(plan -> !plan.equals(entry.name()))
          .min(Comparator.naturalOrder())
          .ifPresent(plan -> taken.put(device, plan));
    }
    return taken;
  }

  private static Set<String> devices(PlanEntry entry) {
    Plan plan = inForce(entry);
    return plan == null ? Set.of() : plan.devices();
  }

  private static @Nullable Plan inForce(PlanEntry entry) {
    Stored<PlanState> stored = entry.stored();
    return stored == null || stored.value().phase() == Phase.RETIRED ? null : stored.value().plan();
  }
}
