package io.fenceline.sim.storm;

import io.fenceline.engine.Node;
import io.fenceline.engine.api.Lines;
import io.fenceline.engine.api.RestoreOrder;
import io.fenceline.sim.store.MemoryStore;
import java.time.Duration;
import java.util.List;

/** Faults of the store as a whole. */
final class StoreFaults {
  /** Replacing etcd takes longer than any call may. */
  private static final Duration REPLACEMENT = Duration.ofSeconds(8);

  static final List<Act> ALL =
      List.of(
          new Act(
              "lost quorum",
              turn ->
                  turn.fault(
                      "loss of quorum",
                      () -> turn.storm().addOutages(1),
                      () -> turn.storm().addOutages(-1))),
          new Act("broken watches", turn -> turn.sim().breakWatches()),
          new Act("compacted watches", StoreFaults::compaction),
          new Act("a wiped store", turn -> loseOnceWitnessed(turn, MemoryStore.Snapshot.EMPTY, 50)),
          new Act(
              "an old snapshot",
              turn -> loseOnceWitnessed(turn, turn.pick(turn.storm().snapshots()), 50)),
          new Act(
              "a backup restored over a live store",
              turn -> backUpAndRestore(turn, () -> {}, turn.aWhile())),
          new Act(
              "a backup restored into a wiped store",
              turn ->
                  backUpAndRestore(
                      turn,
                      () -> loseOnceWitnessed(turn, MemoryStore.Snapshot.EMPTY, 5),
                      REPLACEMENT.plusSeconds(1))));

  private static final Duration JOURNAL_SYNC = Duration.ofMillis(20);

  private StoreFaults() {}

  /** Compacts between the scan and the watch of every node that reads the store again. */
  private static void compaction(Turn turn) {
    MemoryStore store = turn.sim().store();
    turn.note("compactions");
    turn.sim().breakWatches();
    for (int i = 0; i < 50; i++) {
      turn.later(Duration.ofMillis(200 + 10 * i), () -> store.compact(store.revision()).join());
    }
  }

  /** The plan changes hands after the backup, so the backup is wrong about its owner. */
  private static void backUpAndRestore(Turn turn, Runnable disaster, Duration delay) {
    turn.seat()
        .node()
        .ifPresent(
            node ->
                turn.when(
                    node.backup().all(),
                    lines -> {
                      turn.note("a backup is taken");
                      turn.later(Duration.ZERO, () -> Orders.FAILOVER.play().accept(turn));
                      turn.later(
                          turn.upTo(Duration.ofSeconds(5)),
                          () -> {
                            disaster.run();
                            turn.later(delay, () -> restore(turn, lines));
                          });
                    }));
  }

  private static void restore(Turn turn, List<String> lines) {
    turn.seat()
        .node()
        .ifPresent(
            node -> {
              turn.note("the backup is restored");
              turn.when(
                  node.restore(() -> Lines.of(lines), new RestoreOrder("admin", "", false, true)),
                  report ->
                      turn.later(turn.upTo(Duration.ofSeconds(4)), () -> Orders.recover(turn)));
            });
  }

  private static void loseOnceWitnessed(Turn turn, MemoryStore.Snapshot snapshot, int tries) {
    Duration quietFor = turn.sim().chronicle().sinceLastDecision().minus(JOURNAL_SYNC);
    boolean witnessed =
        turn.sim().seats().stream()
            .allMatch(
                seat ->
                    seat.node()
                        .map(Node::cluster)
                        .filter(
                            view ->
                                view.quorum()
                                    && view.viewAge()
                                            .plus(view.viewAge().dividedBy(20))
                                            .compareTo(quietFor)
                                        < 0)
                        .isPresent());
    if (witnessed) {
      lose(turn, snapshot, true);
    } else if (tries > 0) {
      turn.later(Duration.ofMillis(100), () -> loseOnceWitnessed(turn, snapshot, tries - 1));
    }
  }

  static void lose(Turn turn, MemoryStore.Snapshot snapshot, boolean witnessed) {
    if (turn.storm().hasLostStore()) {
      return;
    }
    turn.note("the store is lost, and will come back at revision " + snapshot.revision());
    turn.storm().loseStore();
    turn.storm().addOutages(1);
    turn.sim().restoreStore(snapshot, witnessed);
    turn.sim().timeline().after(REPLACEMENT, () -> turn.storm().addOutages(-1));
    turn.later(REPLACEMENT.plus(turn.upTo(Duration.ofSeconds(8))), () -> Orders.recover(turn));
  }
}
