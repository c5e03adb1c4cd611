package io.fenceline.engine.backup;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RestoreRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.store.WriteBatches;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/**
 * Adds to one plan's history the records that only the backup has. History is keyed by tick, and
 * ticks start again in a store that was wiped, so the two histories may use the same keys. The
 * records that the store has written since the loss are therefore renumbered first, to just below
 * the restore's own entry. After any failed commit the merge reads the history again.
 */
final class HistoryMerge {
  /** Under half of a transaction, since renumbering a record takes two writes and two guards. */
  private static final int MAX_BATCH = 60;

  private final StoreJob job;
  private final Transaction.Guard sameStore;
  private final PlanName plan;
  private final List<RawHistoryRecord> saved;

  private record Move(RawHistoryRecord past, Tick to) {}

  /** The {@code saved} records come from the backup, newest first. */
  HistoryMerge(StoreJob job, Transaction.Guard sameStore, List<RawHistoryRecord> saved) {
    this.job = job;
    this.sameStore = sameStore;
    this.plan = saved.get(0).plan();
    this.saved = saved;
  }

  /** Counts the backup's records that the store lacks. */
  void count(LongConsumer then) {
    read(stored -> then.accept(missing(stored).size()));
  }

  void run(RestoreRecord restoreRecord, Runnable then) {
    Runnable again = () -> run(restoreRecord, then);
    read(
        stored -> {
          List<RawHistoryRecord> missing = missing(stored);
          job.each(
              WriteBatches.of(
                      moves(stored, missing, restoreRecord),
                      MAX_BATCH,
                      move -> move.past.entry().value())
                  .iterator(),
              (batch, next) -> move(batch, next, again),
              () ->
                  job.each(
                      WriteBatches.of(missing, MAX_BATCH, history -> history.entry().value())
                          .iterator(),
                      (batch, next) -> add(batch, next, again),
                      then));
        });
  }

  private void read(Consumer<List<RawHistoryRecord>> then) {
    job.scan(
        StoreKeys.history(plan),
        entries ->
            then.accept(entries.stream().map(entry -> RawHistoryRecord.of(plan, entry)).toList()));
  }

  /** Compares by content and not by tick, since an earlier restore may have renumbered a record. */
  private List<RawHistoryRecord> missing(List<RawHistoryRecord> stored) {
    Map<String, Integer> have = new HashMap<>();
    stored.forEach(history -> have.merge(history.identity(), 1, Integer::sum));
    List<RawHistoryRecord> missing = new ArrayList<>();
    // Oldest first, because that is the order in which an interrupted restore has added them.
    for (int i = saved.size() - 1; i >= 0; i--) {
      if (have.merge(saved.get(i).identity(), -1, Integer::sum) < 0) {
        missing.add(saved.get(i));
      }
    }
    return missing;
  }

  /**
   * The store's records that must be renumbered. The newest goes first, so that the history is in
   * order after every batch.
   */
  private List<Move> moves(
      List<RawHistoryRecord> stored, List<RawHistoryRecord> missing, RestoreRecord restoreRecord) {
    if (missing.isEmpty()) {
      return List.of();
    }
    Map<Tick, String> inBackup = new HashMap<>();
    saved.forEach(history -> inBackup.put(history.tick(), history.identity()));
    RawHistoryRecord oldest = missing.get(0);
    long free = restoreRecord.at().value() - 1;
    List<Move> moves = new ArrayList<>();
    for (RawHistoryRecord history : stored) {
      boolean shared = history.identity().equals(inBackup.get(history.tick()));
      boolean earlier =
          history.tick().isBefore(oldest.tick()) && history.at().isBefore(oldest.at());
      if (shared || earlier) {
        continue;
      }
      if (history.tick().isAtLeast(restoreRecord.room())) {
        free = Math.min(free, history.tick().value() - 1);
      } else {
        moves.add(new Move(history, new Tick(free--)));
      }
    }
    Tick newest = missing.get(missing.size() - 1).tick();
    return moves.stream().anyMatch(move -> newest.isAtLeast(move.past.tick())) ? moves : List.of();
  }

  private void move(List<Move> batch, Runnable then, Runnable again) {
    List<Transaction.Guard> guards = new ArrayList<>(List.of(sameStore));
    List<Transaction.Write> writes = new ArrayList<>();
    for (Move move : batch) {
      Store.Entry from = move.past.entry();
      guards.add(new Transaction.RevisionIs(from.key(), from.revision()));
      guards.add(Stored.unchanged(StoreKeys.history(plan, move.to), null));
      writes.add(new Transaction.Write(from.key(), null));
      writes.add(move.past.movedTo(move.to));
    }
    job.commit(guards, writes, revision -> then.run(), again);
  }

  private void add(List<RawHistoryRecord> batch, Runnable then, Runnable again) {
    List<Transaction.Guard> guards = new ArrayList<>(List.of(sameStore));
    List<Transaction.Write> writes = new ArrayList<>();
    for (RawHistoryRecord history : batch) {
      guards.add(Stored.unchanged(history.entry().key(), null));
      writes.add(new Transaction.Write(history.entry().key(), history.entry().value()));
    }
    job.commit(guards, writes, revision -> then.run(), again);
  }
}
