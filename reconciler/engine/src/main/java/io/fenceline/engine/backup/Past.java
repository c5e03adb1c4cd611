package io.fenceline.engine.backup;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Tick;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.HistoryRecord;
import io.fenceline.engine.records.Json;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.UnreadableRecordException;
import java.time.Instant;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One record of a plan's history, kept as text.
 *
 * @param identity the same for the same entries at any tick
 */
public record Past(PlanName plan, Tick tick, Instant at, String identity, Store.Entry entry) {
  static Past of(PlanName plan, Store.Entry entry) {
    List<HistoryEntry> entries = Codec.decode(entry, HistoryRecord.class).value().entries();
    HistoryEntry first = entries == null || entries.isEmpty() ? null : entries.get(0);
    if (first == null
        || first.tick() == null
        || first.at() == null
        || !entry.key().equals(Keys.history(plan, first.tick()))) {
      throw new UnreadableRecordException(entry.key(), "it is not the history of that tick");
    }
    Checksum identity = new Checksum();
    entries.forEach(each -> identity.add(each.at() + " " + each.event() + " " + each.message()));
    return new Past(plan, first.tick(), first.at(), identity.finish(), entry);
  }

  /** The same record at another tick, with any fields that this version does not know. */
  Transaction.Write movedTo(Tick other) {
    JsonNode record = Json.MAPPER.readTree(entry.value());
    record.at("/value/entries").forEach(each -> ((ObjectNode) each).put("tick", other.value()));
    return new Transaction.Write(Keys.history(plan, other), Json.MAPPER.writeValueAsString(record));
  }
}
