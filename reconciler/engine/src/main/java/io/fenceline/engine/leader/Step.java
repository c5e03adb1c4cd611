package io.fenceline.engine.leader;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.calls.CallRecord;
import io.fenceline.core.calls.DeviceCall;
import io.fenceline.core.command.Reply;
import io.fenceline.core.decide.Decision;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import io.fenceline.engine.mirror.DeviceView;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.HistoryRecord;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.QueuedRequest;
import io.fenceline.engine.records.Stored;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One decision about one plan, as guards and writes. It is guarded by what it replaces, so of any
 * number of tries from one state, at most one lands.
 *
 * @param wakeIn when to decide again if nothing else happens
 * @param halted why no decision could be made
 */
record Step(
    List<Transaction.Guard> guards,
    List<Transaction.Write> writes,
    List<HistoryEntry> history,
    @Nullable Duration wakeIn,
    @Nullable String halted,
    Set<String> rules) {
  static final Step NOTHING = new Step(List.of(), List.of(), List.of(), null, null, Set.of());

  static Step of(
      PlanEntry entry,
      Tick before,
      Decision decision,
      Map<String, DeviceView> devices,
      @Nullable Stored<QueuedRequest> request) {
    PlanName plan = entry.name();
    Reply reply = decision.reply();
    Step answer = request == null || reply == null ? NOTHING : answering(request, reply);
    List<Transaction.Guard> guards = new ArrayList<>(answer.guards);
    List<Transaction.Write> writes = new ArrayList<>(answer.writes);
    guards.add(entry.stateUnchanged());
    PlanState state = decision.state();
    if (!state.tick().equals(before)) {
      writes.add(Codec.put(Keys.plan(plan), state, entry.stored()));
      if (!devices.isEmpty()) {
        Interlock interlock = Interlock.of(entry, decision, devices);
        guards.addAll(interlock.guards());
        writes.addAll(interlock.writes());
      }
    }
    if (!decision.history().isEmpty()) {
      writes.add(
          Codec.put(Keys.history(plan, state.tick()), new HistoryRecord(decision.history())));
    }
    decision
        .issued()
        .forEach(
            call -> writes.add(Codec.put(Keys.call(plan, call.id()), CallRecord.issued(call))));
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
    return new Step(guards, writes, decision.history(), decision.wakeIn(), null, decision.rules());
  }

  /** Consumes a request. */
  static Step answering(Stored<QueuedRequest> request, Reply reply) {
    return new Step(
        List.of(request.unchanged()),
        List.of(
            request.deleted(),
            Codec.put(Keys.reply(request.value().request().origin().id()), reply)),
        List.of(),
        null,
        null,
        Set.of());
  }

  Step and(List<Transaction.Guard> moreGuards, List<Transaction.Write> moreWrites) {
    return new Step(
        Stream.concat(guards.stream(), moreGuards.stream()).toList(),
        Stream.concat(writes.stream(), moreWrites.stream()).toList(),
        history,
        wakeIn,
        halted,
        rules);
  }

  Step haltedBy(String cause) {
    return new Step(guards, writes, history, wakeIn, cause, rules);
  }

  Step wakingWithin(Duration limit) {
    return new Step(
        guards,
        writes,
        history,
        wakeIn == null || limit.compareTo(wakeIn) < 0 ? limit : wakeIn,
        halted,
        rules);
  }
}
