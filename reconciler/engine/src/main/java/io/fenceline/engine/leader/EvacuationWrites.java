package io.fenceline.engine.leader;

import io.fenceline.core.decider.Decision;
import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.EvacuationRequest;
import io.fenceline.core.evacuation.PlanResult;
import io.fenceline.engine.mirror.EvacuationRecords;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.command.Reply;
import io.fenceline.model.command.Request;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Adds an evacuation's records to the transaction of one plan's decision. The plan's answer is
 * committed together with the decision, and only if the evacuation is unchanged. So a plan's
 * failover starts at most once, and never after the evacuation has ended.
 *
 * @param pending what an evacuation asks of the plan now, if anything
 */
record EvacuationWrites(EvacuationRecords board, PlanName plan, @Nullable PendingRequest pending) {

  /**
   * An evacuation's request to the plan, and the records that must be unchanged when it is
   * answered.
   */
  record PendingRequest(
      EvacuationRequest summons,
      Request request,
      Stored<Evacuation> head,
      @Nullable Stored<PlanResult> record) {}

  @Nullable Request request() {
    return pending == null ? null : pending.request;
  }

  /** Whether the request only checks a plan of a group. That needs no run on assumed devices. */
  boolean asksOnlyForRefusals() {
    return pending != null && pending.summons.kind() == EvacuationRequest.Kind.VET;
  }

  /** For a decision that serves an operator's request instead. */
  EvacuationWrites withoutRequest() {
    return new EvacuationWrites(board, plan, null);
  }

  DecisionTransaction addTo(DecisionTransaction transaction, Decision decision) {
    Reply reply = decision.reply();
    List<Transaction.Guard> guards = new ArrayList<>();
    Map<String, Transaction.Write> writes = new TreeMap<>();
    if (decision.history().stream().anyMatch(entry -> entry.event() == HistoryEntry.Event.FAILED)) {
      // Only the plan's history says why a failover failed, and nodes do not mirror history. So the
      // reason is copied into the plan's result.
      for (Seen<Evacuation> head : board.all()) {
        Seen<PlanResult> record = board.results(head.value().id()).get(plan);
        PlanResult next =
            record == null ? null : record.value().afterDecision(plan, decision.history());
        if (record != null && next != null && !next.equals(record.value())) {
          writes.put(record.stored().key(), record.stored().replacedBy(next));
        }
      }
    }
    if (pending != null && reply != null) {
      String key = StoreKeys.evacuationResult(pending.head.value().id(), plan);
      PlanResult before = pending.record == null ? PlanResult.NOT_STARTED : pending.record.value();
      PlanResult next =
          pending.summons.resultAfter(before, reply).afterDecision(plan, decision.history());
      guards.add(pending.head.unchanged());
      guards.add(Stored.unchanged(key, pending.record));
      writes.put(key, RecordCodec.put(key, next));
    }
    return writes.isEmpty() ? transaction : transaction.and(guards, List.copyOf(writes.values()));
  }
}
