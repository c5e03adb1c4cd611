package io.fenceline.engine.backup;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.HistoryRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Tick;
import java.time.Instant;
import java.util.List;

/**
 * One record of a plan's history, kept as text.
 *
 * @param identity the same for the same entries at any tick
 */
public record RawHistoryRecord(
    PlanName plan, Tick tick, Instant at, String identity, Store.Entry entry) {
  static RawHistoryRecord of(PlanName plan, Store.Entry entry) {
    List<HistoryEntry> entries = RecordCodec.decode(entry, HistoryRecord.class).value().entries();
    HistoryEntry first = entries == null || entries.isEmpty() ? null : entries.get(0);
    if (first == null
        || first.tick() == null
        || first.at() == null
        || !entry.key().equals(StoreKeys.history(plan, first.tick()))) {
      throw new UnreadableRecordException(entry.key(), "it is not the history of that tick");
    }
    LineChecksum identity = new LineChecksum();
    entries.forEach(each -> identity.add(each.at() + " " + each.event() + " " + each.message()));
    return new RawHistoryRecord(plan, first.tick(), first.at(), identity.finish(), entry);
  }

  /** The write of the same entries at another tick. */
  Transaction.Write movedTo(Tick other) {
    List<HistoryEntry> entries = RecordCodec.decode(entry, HistoryRecord.class).value().entries();
    return RecordCodec.put(
        StoreKeys.history(plan, other),
        new HistoryRecord(entries.stream().map(each -> each.withTick(other)).toList()));
  }
}
