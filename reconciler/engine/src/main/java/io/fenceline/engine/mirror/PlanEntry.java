package io.fenceline.engine.mirror;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.QueuedRequest;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import io.fenceline.model.state.Timers;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The records of one plan, as of one revision of the store.
 *
 * @param calls by id
 * @param requests by id
 * @param timers when this node first saw each tick that the state uses as a timer
 * @param faults why records could not be read, by key; while there is one, nothing acts on the plan
 */
public record PlanEntry(
    PlanName name,
    @Nullable Stored<PlanState> stored,
    @Nullable Stored<ArmingRecord> armed,
    Map<String, Seen<CallRecord>> calls,
    Map<String, Seen<QueuedRequest>> requests,
    Map<Tick, Duration> timers,
    Map<String, String> faults) {

  static PlanEntry empty(PlanName name) {
    return new PlanEntry(name, null, null, Map.of(), Map.of(), Map.of(), Map.of());
  }

  /** The state, if there is one that may be acted on. */
  public Optional<PlanState> state() {
    return stored == null || !faults.isEmpty() ? Optional.empty() : Optional.of(stored.value());
  }

  public @Nullable ArmingRecord arming() {
    return armed == null ? null : armed.value();
  }

  public Optional<String> fault() {
    return faults.values().stream().findFirst();
  }

  public Transaction.Guard stateUnchanged() {
    return Stored.unchanged(StoreKeys.planState(name), stored);
  }

  public Optional<Seen<QueuedRequest>> oldestRequest() {
    return requests.values().stream()
        .min(Comparator.comparingLong(request -> request.stored().revision()));
  }

  boolean isEmpty() {
    return stored == null
        && armed == null
        && calls.isEmpty()
        && requests.isEmpty()
        && faults.isEmpty();
  }

  PlanEntry after(Store.Change change, Duration now) {
    String key = change.key();
    try {
      Map<String, String> left = with(faults, key, null);
      if (key.startsWith(StoreKeys.ARMED)) {
        return new PlanEntry(
            name, stored, Mirror.decode(change, ArmingRecord.class), calls, requests, timers, left);
      }
      if (key.startsWith(StoreKeys.CALLS)) {
        return new PlanEntry(
            name,
            stored,
            armed,
            with(calls, StoreKeys.lastSegment(key), seen(change, CallRecord.class, now)),
            requests,
            timers,
            left);
      }
      if (key.startsWith(StoreKeys.REQUESTS)) {
        return new PlanEntry(
            name,
            stored,
            armed,
            calls,
            with(requests, StoreKeys.lastSegment(key), seen(change, QueuedRequest.class, now)),
            timers,
            left);
      }
      Stored<PlanState> next = Mirror.decode(change, PlanState.class);
      return new PlanEntry(
          name,
          next,
          armed,
          calls,
          requests,
          next == null ? Map.of() : timersOf(next.value(), now),
          left);
    } catch (UnreadableRecordException e) {
      return new PlanEntry(
          name, stored, armed, calls, requests, timers, with(faults, key, e.getMessage()));
    }
  }

  private Map<Tick, Duration> timersOf(PlanState next, Duration now) {
    // After a restore, a tick that was seen before names another commit.
    boolean continues = stored != null && stored.value().tick().isBefore(next.tick());
    Map<Tick, Duration> seen = new HashMap<>();
    Timers.of(next)
        .forEach(tick -> seen.put(tick, continues ? timers.getOrDefault(tick, now) : now));
    return Collections.unmodifiableMap(seen);
  }

  static <T> @Nullable Seen<T> seen(Store.Change change, Class<T> type, Duration now) {
    Stored<T> record = Mirror.decode(change, type);
    return record == null ? null : new Seen<>(record, now);
  }

  private static <T> Map<String, T> with(Map<String, T> map, String key, @Nullable T value) {
    if (value == null && !map.containsKey(key)) {
      return map;
    }
    Map<String, T> changed = new TreeMap<>(map);
    changed.compute(key, (same, old) -> value);
    return changed.isEmpty() ? Map.of() : Collections.unmodifiableMap(changed);
  }
}
