package io.fenceline.engine.mirror;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.HashedPlan;
import io.fenceline.engine.store.PlanStateRecord;
import io.fenceline.engine.store.QueuedRequest;
import io.fenceline.engine.store.Sha256;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import io.fenceline.model.state.Timers;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The records of one plan, as of one revision of the store.
 *
 * @param stored the last state that could be read, joined with its definition
 * @param stateRecord what the state's key holds, or null if it is absent or cannot be parsed
 * @param definition what the definition's key holds, or null if it is absent or cannot be parsed
 * @param calls by id
 * @param requests by id
 * @param timers when this node first saw each tick that the state uses as a timer
 * @param faults why records could not be read, by key; while there is one, nothing acts on the plan
 */
@RecordBuilder
public record PlanEntry(
    PlanName name,
    @Nullable Stored<PlanState> stored,
    @Nullable Stored<PlanStateRecord> stateRecord,
    @Nullable HashedPlan definition,
    @Nullable Stored<ArmingRecord> armed,
    Map<String, Seen<CallRecord>> calls,
    Map<String, Seen<QueuedRequest>> requests,
    Map<Tick, Duration> timers,
    Map<String, String> faults)
    implements PlanEntryBuilder.With {

  static PlanEntry empty(PlanName name) {
    return new PlanEntry(name, null, null, null, null, Map.of(), Map.of(), Map.of(), Map.of());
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

  /** Whether the state is still in format 1, with the plan inside it. */
  public boolean needsMigration() {
    return stateRecord != null && stateRecord.value().planHash() == null;
  }

  /** The writes that replace the state. They must be guarded by {@link #stateUnchanged}. */
  public List<Transaction.Write> stateWrites(PlanState next) {
    // A definition that no state refers to is written again, since it may be about to be deleted.
    return PlanStateRecord.writes(next, stored == null || needsMigration() ? null : definition);
  }

  boolean isEmpty() {
    return stored == null
        && definition == null
        && armed == null
        && calls.isEmpty()
        && requests.isEmpty()
        && faults.isEmpty();
  }

  /**
   * The records after a write to one of their keys.
   *
   * @param inGit the accepted commit's version of the plan
   */
  PlanEntry after(Store.Change change, @Nullable HashedPlan inGit, Duration now) {
    String key = change.key();
    if (key.startsWith(StoreKeys.DEFINITIONS)) {
      PlanEntry next = withDefinition(readDefinition(change.entry(), inGit));
      return stateRecord == null || needsMigration() ? next : next.joined(stateRecord, now);
    }
    boolean isState = key.startsWith(StoreKeys.PLAN_STATES);
    try {
      PlanEntry next = withFault(key, null);
      String id = StoreKeys.lastSegment(key);
      if (isState) {
        return next.joined(Mirror.decode(change, PlanStateRecord.class), now);
      } else if (key.startsWith(StoreKeys.ARMED)) {
        return next.withArmed(Mirror.decode(change, ArmingRecord.class));
      } else if (key.startsWith(StoreKeys.CALLS)) {
        return next.withCalls(updated(calls, id, seen(change, CallRecord.class, now)));
      }
      return next.withRequests(updated(requests, id, seen(change, QueuedRequest.class, now)));
    } catch (UnreadableRecordException e) {
      return (isState ? withStateRecord(null) : this).withFault(key, e.getMessage());
    }
  }

  /**
   * The plan in force is usually the one in Git. The two are then one object, which halves the
   * memory that plans take, and lets each decision compare them at no cost.
   */
  private static @Nullable HashedPlan readDefinition(
      Store.@Nullable Entry entry, @Nullable HashedPlan inGit) {
    try {
      if (entry == null) {
        return null;
      }
      return inGit != null && inGit.hash().equals(Sha256.of(entry.value()))
          ? inGit
          : HashedPlan.read(entry);
    } catch (UnreadableRecordException e) {
      // The state that refers to it reports this, as it does a missing definition.
      return null;
    }
  }

  /**
   * Joins a state with the definition. A transaction that writes both is applied one key at a time,
   * so the two differ in between. The mirror publishes the entry only after the whole transaction.
   */
  private PlanEntry joined(@Nullable Stored<PlanStateRecord> record, Duration now) {
    if (record == null) {
      return withStateRecord(null).withStored(null).withTimers(Map.of());
    }
    try {
      PlanState state = record.value().toState(name, definition);
      return withStateRecord(record)
          .withStored(new Stored<>(record.key(), state, record.revision()))
          .withTimers(timersOf(state, now))
          .withFault(record.key(), null);
    } catch (UnreadableRecordException e) {
      return withStateRecord(record).withFault(record.key(), e.getMessage());
    }
  }

  private PlanEntry withFault(String key, @Nullable String cause) {
    return withFaults(updated(faults, key, cause));
  }

  private Map<Tick, Duration> timersOf(PlanState next, Duration now) {
    // If the state has changed and its tick has not risen, the store was restored from a snapshot.
    // A tick that was seen before may now stand for another commit, so every timer starts again.
    boolean continues =
        stored != null
            && (stored.value().tick().isBefore(next.tick()) || stored.value().equals(next));
    Map<Tick, Duration> seen = new HashMap<>();
    Timers.of(next)
        .forEach(tick -> seen.put(tick, continues ? timers.getOrDefault(tick, now) : now));
    return Collections.unmodifiableMap(seen);
  }

  static <T> @Nullable Seen<T> seen(Store.Change change, Class<T> type, Duration now) {
    Stored<T> record = Mirror.decode(change, type);
    return record == null ? null : new Seen<>(record, now);
  }

  private static <T> Map<String, T> updated(Map<String, T> map, String key, @Nullable T value) {
    if (value == null && !map.containsKey(key)) {
      return map;
    }
    Map<String, T> changed = new TreeMap<>(map);
    changed.compute(key, (same, old) -> value);
    return changed.isEmpty() ? Map.of() : Collections.unmodifiableMap(changed);
  }
}
