package io.fenceline.engine.leader;

import io.fenceline.core.command.Reply;
import io.fenceline.core.command.Request;
import io.fenceline.core.decide.Decision;
import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.Evacuee;
import io.fenceline.core.evacuation.Summons;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.engine.mirror.EvacuationBoard;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Stored;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The evacuations' part in one decision about a plan. An answer is written with the decision, and
 * only while the evacuation is as it was read: so a plan starts once, and never after the end.
 *
 * @param call what one of them asks of the plan
 */
record Escort(EvacuationBoard board, PlanName plan, @Nullable Call call) {

  /** A summons, and the records that it rests on. */
  record Call(
      Summons summons,
      Request request,
      Stored<Evacuation> head,
      @Nullable Stored<Evacuee> record) {}

  @Nullable Request request() {
    return call == null ? null : call.request;
  }

  /** For a decision that serves an operator's request instead. */
  Escort silent() {
    return new Escort(board, plan, null);
  }

  Step join(Step step, Decision decision) {
    Reply reply = decision.reply();
    List<Transaction.Guard> guards = new ArrayList<>();
    Map<String, Transaction.Write> writes = new TreeMap<>();
    if (decision.history().stream().anyMatch(entry -> entry.event() == HistoryEntry.Event.FAILED)) {
      // Only the history says why a failover failed, and no node mirrors that.
      for (Seen<Evacuation> head : board.all()) {
        Seen<Evacuee> record = board.evacuees(head.value().id()).get(plan);
        Evacuee next = record == null ? null : record.value().after(plan, decision.history());
        if (record != null && next != null && !next.equals(record.value())) {
          writes.put(record.stored().key(), record.stored().replacedBy(next));
        }
      }
    }
    if (call != null && reply != null) {
      String key = Keys.evacuee(call.head.value().id(), plan);
      Evacuee before = call.record == null ? Evacuee.UNASKED : call.record.value();
      Evacuee next = call.summons.answered(before, reply).after(plan, decision.history());
      guards.add(call.head.unchanged());
      guards.add(Stored.unchanged(key, call.record));
      writes.put(key, Codec.put(key, next, call.record));
    }
    return writes.isEmpty() ? step : step.and(guards, List.copyOf(writes.values()));
  }
}
