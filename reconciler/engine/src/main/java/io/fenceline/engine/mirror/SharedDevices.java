package io.fenceline.engine.mirror;

import io.fenceline.core.calls.CallRecord;
import io.fenceline.core.evidence.Sharers;
import io.fenceline.core.evidence.Stake;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Attempt;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Outcome;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.records.Firing;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Stored;
import java.util.ArrayList;
import java.util.HashMap;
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

/** The plans on each shared power device. One device's view is always of one revision. */
final class SharedDevices {
  /** By {@link Keys#device}, and by {@link #alias}. */
  private final Map<String, DeviceView> views = new ConcurrentHashMap<>();

  private final Map<PlanName, Set<String>> firedBy = new HashMap<>();

  /**
   * The plans whose record this node could never read, and that Git lacks. They may be on any host.
   */
  private final Set<PlanName> unplaced = ConcurrentHashMap.newKeySet();

  private Content lastContent = Content.NONE;

  DeviceView view(String device) {
    return views.getOrDefault(Keys.device(device), DeviceView.NONE);
  }

  /** By device. */
  Map<String, Sharers> sharers(Plan plan, Map<String, DeviceView> seen) {
    Map<String, Sharers> found = new TreeMap<>();
    for (Target target : shared(plan).toList()) {
      DeviceView own = Objects.requireNonNull(seen.get(target.device()));
      Map<PlanName, Stake> stakes =
          new TreeMap<>(views.getOrDefault(alias(target), DeviceView.NONE).stakes());
      stakes.putAll(own.stakes());
      unplaced.forEach(name -> stakes.put(name, unknown(name)));
      stakes.remove(plan.name());
      Sharers.Change change = own.change();
      found.put(
          target.device(),
          new Sharers(
              List.copyOf(stakes.values()),
              change == null || change.plan().equals(plan.name()) ? null : change));
    }
    return found;
  }

  /**
   * Takes in one batch, and returns the plans for which a device now looks different.
   *
   * @param before a plan's records before the batch
   * @param content the repository after it
   */
  Set<PlanName> apply(
      List<Store.Change> records,
      Map<PlanName, PlanEntry> changed,
      Function<PlanName, PlanEntry> before,
      Content content) {
    Map<String, DeviceView> next = new TreeMap<>();
    records.forEach(change -> record(next, change));
    List<PlanEntry> entries = new ArrayList<>(changed.values());
    if (!Objects.equals(lastContent.source().accepted(), content.source().accepted())) {
      Stream.concat(lastContent.plans().keySet().stream(), content.plans().keySet().stream())
          .map(before)
          .filter(entry -> entry.stored() == null && !changed.containsKey(entry.name()))
          .forEach(entries::add);
    }
    boolean everyDevice = false;
    for (PlanEntry entry : entries) {
      everyDevice |=
          isUnplaced(entry, content) ? unplaced.add(entry.name()) : unplaced.remove(entry.name());
      Map<String, Stake> stakes = stakes(entry, content);
      stakes(before.apply(entry.name()), lastContent).keySet().stream()
          .filter(key -> !stakes.containsKey(key))
          .forEach(key -> next.put(key, draft(next, key).with(entry.name(), null)));
      stakes.forEach((key, stake) -> next.put(key, draft(next, key).with(entry.name(), stake)));
      firedBy.getOrDefault(entry.name(), Set.of()).forEach(key -> next.put(key, draft(next, key)));
    }
    lastContent = content;
    Set<PlanName> affected = new TreeSet<>();
    next.forEach(
        (key, draft) -> {
          DeviceView view =
              draft.with(
                  change(draft.firing(), plan -> changed.getOrDefault(plan, before.apply(plan))));
          DeviceView old = views.getOrDefault(key, DeviceView.NONE);
          boolean restaked = !old.stakes().equals(view.stakes());
          if (!Objects.equals(old.change(), view.change())
              || (restaked
                  && !Stake.gist(old.stakes().values())
                      .equals(Stake.gist(view.stakes().values())))) {
            affected.addAll(view.stakes().keySet());
          } else if (restaked) {
            view.stakes().values().stream()
                .filter(Stake::blocked)
                .map(Stake::plan)
                .forEach(affected::add);
          }
          views.compute(key, (same, was) -> view.equals(DeviceView.NONE) ? null : view);
        });
    if (everyDevice) {
      views.values().forEach(view -> affected.addAll(view.stakes().keySet()));
    }
    return affected;
  }

  private static boolean isUnplaced(PlanEntry entry, Content content) {
    return entry.stored() == null
        && entry.faults().containsKey(Keys.plan(entry.name()))
        && content.live(entry.name()).isEmpty();
  }

  private static Stake unknown(PlanName plan) {
    return new Stake(
        plan,
        Stake.Hold.UNKNOWN,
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
        false);
  }

  private DeviceView draft(Map<String, DeviceView> next, String key) {
    return next.getOrDefault(key, views.getOrDefault(key, DeviceView.NONE));
  }

  private void record(Map<String, DeviceView> next, Store.Change change) {
    String key = change.key().substring(0, change.key().lastIndexOf('/') + 1);
    DeviceView view = draft(next, key);
    if (change.key().endsWith(Keys.VETO)) {
      next.put(key, view.vetoedAt(change.value() == null ? 0 : change.revision()));
    } else if (change.key().endsWith(Keys.FIRING)) {
      Stored<Firing> firing = Mirror.decode(change, Firing.class);
      Optional.ofNullable(view.firing())
          .map(last -> firedBy.get(last.value().plan()))
          .ifPresent(keys -> keys.remove(key));
      if (firing != null) {
        firedBy.computeIfAbsent(firing.value().plan(), plan -> new TreeSet<>()).add(key);
      }
      next.put(key, view.firedBy(firing));
    }
  }

  private static Sharers.@Nullable Change change(
      @Nullable Stored<Firing> stored, Function<PlanName, PlanEntry> entries) {
    if (stored == null) {
      return null;
    }
    Firing firing = stored.value();
    PlanEntry entry = entries.apply(firing.plan());
    // By its record, since the plan may have dropped the device with a call still outstanding.
    boolean open =
        entry.calls().values().stream()
            .map(Seen::value)
            .map(CallRecord::call)
            .anyMatch(call -> call.isAt(firing.site(), firing.target()) && call.action().changes());
    Outcome outcome =
        entry
            .state()
            .map(state -> state.sites().get(firing.site()))
            .flatMap(
                site -> site.target(firing.target()).attemptSince(firing.action(), firing.issued()))
            .map(Attempt::outcome)
            .orElse(null);
    return new Sharers.Change(firing.plan(), firing.action(), firing.issued(), open, outcome);
  }

  /** A plan whose record is damaged or gone may be serving, so Git says which devices it is on. */
  private static Map<String, Stake> stakes(PlanEntry entry, Content content) {
    Stored<PlanState> stored = entry.stored();
    Plan plan = stored == null ? content.live(entry.name()).orElse(null) : stored.value().plan();
    List<Target> targets = plan == null ? List.of() : shared(plan).toList();
    if (plan == null || targets.isEmpty()) {
      return Map.of();
    }
    Map<String, Stake> byDevice =
        stored == null
            ? Stake.byDevice(PlanState.pending(plan, ""), false)
            : Stake.byDevice(stored.value(), entry.faults().isEmpty());
    Map<String, Stake> stakes = new TreeMap<>();
    for (Target target : targets) {
      Stake stake = byDevice.get(target.device());
      if (stake != null) {
        stakes.put(Keys.device(target.device()), stake);
        stakes.put(alias(target), stake);
      }
    }
    return stakes;
  }

  static Stream<Target> shared(Plan plan) {
    return plan.sites().values().stream().flatMap(site -> site.sharedFences().stream());
  }

  /**
   * A change of a Device's address, or of its name, reaches its plans one by one and may be held in
   * some. Those that agree on either are still on one host.
   */
  private static String alias(Target target) {
    return "named " + target.shared();
  }
}
