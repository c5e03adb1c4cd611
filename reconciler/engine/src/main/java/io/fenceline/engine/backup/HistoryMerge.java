package io.fenceline.engine.backup;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Tick;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Restored;
import io.fenceline.engine.records.Stored;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/**
 * Adds to one plan's history what only the backup has. Ticks start again in a store that was lost,
 * so what that store has written since is first moved up, to just below the restore's own entry.
 * After any setback it looks again at what is there.
 */
final class HistoryMerge {
  private final Job job;
  private final Transaction.Guard sameStore;
  private final PlanName plan;
  private final List<Past> saved;

  private record Move(Past past, Tick to) {}

  /** The saved records are the newest first. */
  HistoryMerge(Job job, Transaction.Guard sameStore, List<Past> saved) {
    this.job = job;
    this.sameStore = sameStore;
    this.plan = saved.get(0).plan();
    this.saved = saved;
  }

  /** Tells how many records the store lacks. */
  void count(LongConsumer then) {
    read(stored -> then.accept(missing(stored).size()));
  }

  void run(Restored restored, Runnable then) {
    Runnable again = () -> run(restored, then);
    read(
        stored -> {
          List<Past> missing = missing(stored);
          job.each(
              Batches.of(moves(stored, missing, restored), move -> move.past.entry().value())
                  .iterator(),
              (batch, next) -> move(batch, next, again),
              () ->
                  job.each(
                      Batches.of(missing, past -> past.entry().value()).iterator(),
                      (batch, next) -> add(batch, next, again),
                      then));
        });
  }

  private void read(Consumer<List<Past>> then) {
    job.scan(
        Keys.history(plan),
        entries -> then.accept(entries.stream().map(entry -> Past.of(plan, entry)).toList()));
  }

  /** A record that an earlier restore moved is not missing. */
  private List<Past> missing(List<Past> stored) {
    Map<String, Integer> have = new HashMap<>();
    stored.forEach(past -> have.merge(past.identity(), 1, Integer::sum));
    List<Past> missing = new ArrayList<>();
    // The oldest first, as they are the ones that an interrupted run has added.
    for (int i = saved.size() - 1; i >= 0; i--) {
      if (have.merge(saved.get(i).identity(), -1, Integer::sum) < 0) {
        missing.add(saved.get(i));
      }
    }
    return missing;
  }

  /** The newest first, so that the order holds after each batch. */
  private List<Move> moves(List<Past> stored, List<Past> missing, Restored restored) {
    if (missing.isEmpty()) {
      return List.of();
    }
    Map<Tick, String> inBackup = new HashMap<>();
    saved.forEach(past -> inBackup.put(past.tick(), past.identity()));
    Past oldest = missing.get(0);
    long free = restored.at().value() - 1;
    List<Move> moves = new ArrayList<>();
    for (Past past : stored) {
      boolean shared = past.identity().equals(inBackup.get(past.tick()));
      boolean earlier = past.tick().isBefore(oldest.tick()) && past.at().isBefore(oldest.at());
      if (shared || earlier) {
        continue;
      }
      if (past.tick().isAtLeast(restored.room())) {
        free = Math.min(free, past.tick().value() - 1);
      } else {
        moves.add(new Move(past, new Tick(free--)));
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
      guards.add(Stored.unchanged(Keys.history(plan, move.to), null));
      writes.add(new Transaction.Write(from.key(), null));
      writes.add(move.past.movedTo(move.to));
    }
    job.commit(guards, writes, revision -> then.run(), again);
  }

  private void add(List<Past> batch, Runnable then, Runnable again) {
    List<Transaction.Guard> guards = new ArrayList<>(List.of(sameStore));
    List<Transaction.Write> writes = new ArrayList<>();
    for (Past past : batch) {
      guards.add(Stored.unchanged(past.entry().key(), null));
      writes.add(new Transaction.Write(past.entry().key(), past.entry().value()));
    }
    job.commit(guards, writes, revision -> then.run(), again);
  }
}
