package io.fenceline.engine.device;

import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.PlanState;
import java.util.List;
import java.util.Optional;

/**
 * Carries a node's latest report about something that it runs by itself, such as a route or a
 * drill, to the leader. The report travels as a finished call, which the next decision takes in.
 */
public final class ReportWriter {
  private final Store store;
  private final Loop loop;
  private final Mirror mirror;
  private final NodeJournal journal;
  private final PlanName plan;
  private final Source source;
  private boolean writing;

  /** What there is to report. */
  public interface Source {
    /** The record that carries the latest report; empty if there is none. */
    Optional<CallRecord> latest(PlanState state);

    /** Whether the state already has that report. */
    boolean isIn(PlanState state);
  }

  public ReportWriter(
      Store store, Loop loop, Mirror mirror, NodeJournal journal, PlanName plan, Source source) {
    this.store = store;
    this.loop = loop;
    this.mirror = mirror;
    this.journal = journal;
    this.plan = plan;
    this.source = source;
  }

  /** To be called whenever the report or the plan's records have changed. */
  public void writeIfChanged() {
    PlanEntry entry = mirror.plan(plan);
    PlanState state = journal.trustedState(entry).orElse(null);
    CallRecord record = state == null || writing ? null : source.latest(state).orElse(null);
    if (state == null || record == null) {
      return;
    }
    Seen<CallRecord> queued = entry.calls().get(record.call().id());
    CallResult unread = queued == null ? null : queued.value().result();
    if (unread == null
        ? source.isIn(state)
        : unread.begunAt(state.tick()).equals(record.result())) {
      return;
    }
    String key = StoreKeys.call(plan, record.call().id());
    // The guard on the state keeps a write that lands late from bringing an old report back.
    Transaction write =
        new Transaction(
            List.of(
                entry.stateUnchanged(),
                Stored.unchanged(key, queued == null ? null : queued.stored())),
            List.of(RecordCodec.put(key, record)));
    writing = true;
    loop.when(
        store.commit(write),
        result -> {
          writing = false;
          // Otherwise the change that it made or met is on its way, and the mirror will say so.
          if (!mirror.plan(plan).equals(entry)) {
            writeIfChanged();
          } else if (result instanceof CommitResult.Unknown) {
            loop.retry(this::writeIfChanged);
          }
        });
  }
}
