package io.fenceline.engine.leader;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.decider.Decision;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.SharedDeviceView;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.HistoryRecord;
import io.fenceline.engine.store.QueuedRequest;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One decision about one plan, as the guards and writes of a transaction. It is guarded by the
 * records that it replaces, so of several decisions made from the same state, at most one is
 * committed.
 *
 * @param wakeIn when to decide again if nothing else happens
 * @param halted why no decision could be made
 */
record DecisionTransaction(
    List<Transaction.Guard> guards,
    List<Transaction.Write> writes,
    List<HistoryEntry> history,
    @Nullable Duration wakeIn,
    @Nullable String halted,
    Set<String> rules) {
  static final DecisionTransaction NOTHING =
      new DecisionTransaction(List.of(), List.of(), List.of(), null, null, Set.of());

  static DecisionTransaction of(
      PlanEntry entry,
      Tick before,
      Decision decision,
      Map<String, SharedDeviceView> devices,
      @Nullable Stored<QueuedRequest> request) {
    PlanName plan = entry.name();
    Reply reply = decision.reply();
    DecisionTransaction answer =
        request == null || reply == null ? NOTHING : answering(request, reply);
    List<Transaction.Guard> guards = new ArrayList<>(answer.guards);
    List<Transaction.Write> writes = new ArrayList<>(answer.writes);
    guards.add(entry.stateUnchanged());
    PlanState state = decision.state();
    boolean changed = !state.tick().equals(before);
    if (changed || entry.needsMigration()) {
      writes.addAll(entry.stateWrites(state));
    }
    if (changed && !devices.isEmpty()) {
      SharedDeviceInterlock interlock = SharedDeviceInterlock.of(entry, decision, devices);
      guards.addAll(interlock.guards());
      writes.addAll(interlock.writes());
    }
    if (!decision.history().isEmpty()) {
      writes.add(
          RecordCodec.put(
              StoreKeys.history(plan, state.tick()), new HistoryRecord(decision.history())));
    }
    decision
        .issued()
        .forEach(
            call ->
                writes.add(
                    RecordCodec.put(StoreKeys.call(plan, call.id()), CallRecord.issued(call))));
    for (DeviceCall call : decision.closed()) {
      Stored<CallRecord> record = requireNonNull(entry.calls().get(call.id())).stored();
      guards.add(record.unchanged());
      writes.add(record.deleted());
    }
    for (CallRecord cancelled : decision.cancelled()) {
      Stored<CallRecord> record = requireNonNull(entry.calls().get(cancelled.call().id())).stored();
      guards.add(record.unchanged());
      writes.add(record.replacedBy(cancelled));
    }
    return new DecisionTransaction(
        guards, writes, decision.history(), decision.wakeIn(), null, decision.rules());
  }

  /** Deletes the definition that is left when an operator has deleted a plan's state. */
  static DecisionTransaction deletingDefinition(PlanEntry entry) {
    return NOTHING.and(
        List.of(entry.stateUnchanged()),
        List.of(new Transaction.Write(StoreKeys.definition(entry.name()), null)));
  }

  /** Deletes a request and writes its reply. */
  static DecisionTransaction answering(Stored<QueuedRequest> request, Reply reply) {
    return new DecisionTransaction(
        List.of(request.unchanged()),
        List.of(
            request.deleted(),
            RecordCodec.put(StoreKeys.reply(request.value().request().origin().id()), reply)),
        List.of(),
        null,
        null,
        Set.of());
  }

  DecisionTransaction and(List<Transaction.Guard> moreGuards, List<Transaction.Write> moreWrites) {
    return new DecisionTransaction(
        Stream.concat(guards.stream(), moreGuards.stream()).toList(),
        Stream.concat(writes.stream(), moreWrites.stream()).toList(),
        history,
        wakeIn,
        halted,
        rules);
  }

  DecisionTransaction haltedBy(String cause) {
    return new DecisionTransaction(guards, writes, history, wakeIn, cause, rules);
  }

  DecisionTransaction wakingWithin(Duration limit) {
    return new DecisionTransaction(
        guards,
        writes,
        history,
        wakeIn == null || limit.compareTo(wakeIn) < 0 ? limit : wakeIn,
        halted,
        rules);
  }
}
