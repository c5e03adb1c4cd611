package io.fenceline.engine.mirror;

import io.fenceline.driver.Outcome;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.SharedDeviceChange;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.kernel.OtherDeviceUsers;
import io.fenceline.kernel.SharedDeviceUsage;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How each plan uses each shared power device, so that a decision can tell whether switching it
 * would harm another plan. Each device's view is replaced as a whole, and so is always of one
 * revision.
 */
final class SharedDeviceIndex {
  /** By {@link StoreKeys#devicePrefix}, and by {@link #alias}. */
  private final Map<String, SharedDeviceView> views = new ConcurrentHashMap<>();

  /** What {@link #usages} last returned for each plan that has a shared device. */
  private final Map<PlanName, Map<String, SharedDeviceUsage>> usagesByPlan = new HashMap<>();

  /** By plan, the devices that it was the last to switch. */
  private final Map<PlanName, Set<String>> lastChangedBy = new HashMap<>();

  /**
   * The plans whose state this node has never been able to read, and that Git does not have. They
   * may be serving from any host.
   */
  private final Set<PlanName> onUnknownHosts = ConcurrentHashMap.newKeySet();

  private DesiredPlans lastDesiredPlans = DesiredPlans.NONE;

  SharedDeviceView view(String device) {
    return views.getOrDefault(StoreKeys.devicePrefix(device), SharedDeviceView.NONE);
  }

  /** For each shared device of a plan, the other plans that use it. */
  Map<String, OtherDeviceUsers> deviceUsers(Plan plan, Map<String, SharedDeviceView> seen) {
    Map<String, OtherDeviceUsers> found = new TreeMap<>();
    for (Target target : sharedFences(plan).toList()) {
      SharedDeviceView own = Objects.requireNonNull(seen.get(target.device()));
      Map<PlanName, SharedDeviceUsage> usages =
          new TreeMap<>(views.getOrDefault(alias(target), SharedDeviceView.NONE).usages());
      usages.putAll(own.usages());
      onUnknownHosts.forEach(name -> usages.put(name, unknown(name)));
      usages.remove(plan.name());
      OtherDeviceUsers.PowerCall powerCall = own.change();
      found.put(
          target.device(),
          new OtherDeviceUsers(
              List.copyOf(usages.values()),
              powerCall == null || powerCall.plan().equals(plan.name()) ? null : powerCall));
    }
    return found;
  }

  /**
   * Applies one batch of writes, and returns the plans that must be decided again because a device
   * that they use has changed.
   *
   * @param before a plan's records before the batch
   * @param desiredPlans the repository after it
   */
  Set<PlanName> apply(
      List<Store.Change> records,
      Map<PlanName, PlanEntry> changed,
      Function<PlanName, PlanEntry> before,
      DesiredPlans desiredPlans) {
    Map<String, SharedDeviceView> next = new TreeMap<>();
    records.forEach(change -> applyRecord(next, change));
    List<PlanEntry> entries = new ArrayList<>(changed.values());
    if (!Objects.equals(lastDesiredPlans.source().accepted(), desiredPlans.source().accepted())) {
      Stream.concat(
              lastDesiredPlans.plans().keySet().stream(), desiredPlans.plans().keySet().stream())
          .map(before)
          .filter(entry -> entry.stored() == null && !changed.containsKey(entry.name()))
          .forEach(entries::add);
    }
    boolean everyDevice = false;
    for (PlanEntry entry : entries) {
      everyDevice |=
          isOnUnknownHosts(entry, desiredPlans)
              ? onUnknownHosts.add(entry.name())
              : onUnknownHosts.remove(entry.name());
      PlanEntry old = before.apply(entry.name());
      boolean onlyOtherRecordsChanged =
          entry.stored() != null
              && entry.stored().equals(old.stored())
              && entry.faults().equals(old.faults());
      if (!onlyOtherRecordsChanged) {
        replaceUsages(next, entry.name(), usages(entry, desiredPlans));
      }
      // The call that last switched a device may have made progress.
      lastChangedBy
          .getOrDefault(entry.name(), Set.of())
          .forEach(key -> next.put(key, draft(next, key)));
    }
    lastDesiredPlans = desiredPlans;
    Function<PlanName, PlanEntry> after = plan -> changed.getOrDefault(plan, before.apply(plan));
    Set<PlanName> affected = new TreeSet<>();
    next.forEach(
        (key, draft) ->
            affected.addAll(publish(key, draft.withChange(progressOf(draft.lastChange(), after)))));
    if (everyDevice) {
      views.values().forEach(view -> affected.addAll(view.usages().keySet()));
    }
    return affected;
  }

  private void replaceUsages(
      Map<String, SharedDeviceView> next, PlanName plan, Map<String, SharedDeviceUsage> usages) {
    Set<String> keys = new HashSet<>(usages.keySet());
    keys.addAll(usagesByPlan.getOrDefault(plan, Map.of()).keySet());
    keys.forEach(key -> next.put(key, draft(next, key).withUsage(plan, usages.get(key))));
    usagesByPlan.compute(plan, (same, old) -> usages.isEmpty() ? null : usages);
  }

  /** Replaces one device's view, and returns the plans that must be decided again because of it. */
  private Collection<PlanName> publish(String key, SharedDeviceView view) {
    SharedDeviceView old = views.getOrDefault(key, SharedDeviceView.NONE);
    views.compute(key, (same, was) -> view.equals(SharedDeviceView.NONE) ? null : view);
    if (!Objects.equals(old.change(), view.change())) {
      return view.usages().keySet();
    }
    if (old.usages().equals(view.usages())) {
      return List.of();
    }
    Collection<SharedDeviceUsage> usages = view.usages().values();
    return SharedDeviceUsage.decisionInputs(old.usages().values())
            .equals(SharedDeviceUsage.decisionInputs(usages))
        ? usages.stream().filter(SharedDeviceUsage::blocked).map(SharedDeviceUsage::plan).toList()
        : view.usages().keySet();
  }

  private static boolean isOnUnknownHosts(PlanEntry entry, DesiredPlans desiredPlans) {
    return entry.stored() == null
        && entry.faults().containsKey(StoreKeys.planState(entry.name()))
        && desiredPlans.unretired(entry.name()).isEmpty();
  }

  private static SharedDeviceUsage unknown(PlanName plan) {
    return new SharedDeviceUsage(
        plan,
        SharedDeviceUsage.SiteUse.UNKNOWN,
        null,
        false,
        false,
        false,
        false,
        false,
        false,
        false,
        Tick.ZERO,
        false,
        false,
        null,
        false,
        false);
  }

  private SharedDeviceView draft(Map<String, SharedDeviceView> next, String key) {
    return next.getOrDefault(key, views.getOrDefault(key, SharedDeviceView.NONE));
  }

  private void applyRecord(Map<String, SharedDeviceView> next, Store.Change change) {
    String key = change.key().substring(0, change.key().lastIndexOf('/') + 1);
    SharedDeviceView view = draft(next, key);
    if (change.key().endsWith(StoreKeys.VETO)) {
      next.put(key, view.withVetoRevision(change.text() == null ? 0 : change.revision()));
    } else if (change.key().endsWith(StoreKeys.FIRING)) {
      Stored<SharedDeviceChange> firing = Mirror.decode(change, SharedDeviceChange.class);
      Optional.ofNullable(view.lastChange())
          .map(last -> lastChangedBy.get(last.value().plan()))
          .ifPresent(keys -> keys.remove(key));
      if (firing != null) {
        lastChangedBy.computeIfAbsent(firing.value().plan(), plan -> new TreeSet<>()).add(key);
      }
      next.put(key, view.withLastChange(firing));
    }
  }

  private static OtherDeviceUsers.@Nullable PowerCall progressOf(
      @Nullable Stored<SharedDeviceChange> stored, Function<PlanName, PlanEntry> entries) {
    if (stored == null) {
      return null;
    }
    SharedDeviceChange last = stored.value();
    PlanEntry entry = entries.apply(last.plan());
    // The call is looked up by its record and not through the plan, which may have dropped the
    // device while the call is outstanding.
    boolean open =
        entry.calls().values().stream()
            .map(Seen::value)
            .map(CallRecord::call)
            .anyMatch(call -> call.isAt(last.site(), last.target()) && call.action().changes());
    Outcome outcome =
        entry
            .state()
            .map(state -> state.sites().get(last.site()))
            .flatMap(site -> site.target(last.target()).attemptSince(last.action(), last.issued()))
            .map(Attempt::outcome)
            .orElse(null);
    return new OtherDeviceUsers.PowerCall(last.plan(), last.action(), last.issued(), open, outcome);
  }

  /**
   * How a plan uses its shared devices, by the keys of {@link #views}. A plan whose state is
   * missing or unreadable may still be serving, so its devices are then taken from Git.
   */
  private static Map<String, SharedDeviceUsage> usages(PlanEntry entry, DesiredPlans desiredPlans) {
    Stored<PlanState> stored = entry.stored();
    Plan plan =
        stored == null ? desiredPlans.unretired(entry.name()).orElse(null) : stored.value().plan();
    List<Target> targets = plan == null ? List.of() : sharedFences(plan).toList();
    if (plan == null || targets.isEmpty()) {
      return Map.of();
    }
    Map<String, SharedDeviceUsage> byDevice =
        stored == null
            ? SharedDeviceUsage.byDevice(PlanState.pending(plan, ""), false)
            : SharedDeviceUsage.byDevice(stored.value(), entry.faults().isEmpty());
    Map<String, SharedDeviceUsage> usages = new TreeMap<>();
    for (Target target : targets) {
      SharedDeviceUsage usage = byDevice.get(target.device());
      if (usage != null) {
        usages.put(StoreKeys.devicePrefix(target.device()), usage);
        usages.put(alias(target), usage);
      }
    }
    return usages;
  }

  static Stream<Target> sharedFences(Plan plan) {
    return plan.sites().values().stream().flatMap(site -> site.sharedFences().stream());
  }

  /**
   * A second key for a device, made from its name. A commit that changes a Device's address or name
   * reaches its plans one by one, and may be held in some. Plans that agree on either of the two
   * are still on the same host.
   */
  private static String alias(Target target) {
    return "named " + target.shared();
  }
}
