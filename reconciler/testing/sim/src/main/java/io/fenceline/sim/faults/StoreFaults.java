package io.fenceline.sim.faults;

import io.fenceline.engine.Node;
import io.fenceline.engine.api.BackupLines;
import io.fenceline.engine.api.RestoreOptions;
import io.fenceline.sim.store.MemoryStore;
import java.time.Duration;
import java.util.List;

/** Faults of the store as a whole. */
final class StoreFaults {
  /** Replacing etcd takes longer than any call may. */
  private static final Duration REPLACEMENT_TIME = Duration.ofSeconds(8);

  static final List<Disturbance> ALL =
      List.of(
          new Disturbance(
              "lost quorum",
              context ->
                  context.fault(
                      "loss of quorum",
                      () -> context.injector().addOutages(1),
                      () -> context.injector().addOutages(-1))),
          new Disturbance("broken watches", context -> context.sim().breakWatches()),
          new Disturbance("compacted watches", StoreFaults::compaction),
          new Disturbance(
              "a wiped store",
              context -> loseOnceJournaled(context, MemoryStore.Snapshot.EMPTY, 50)),
          new Disturbance(
              "an old snapshot",
              context ->
                  loseOnceJournaled(context, context.pick(context.injector().snapshots()), 50)),
          new Disturbance(
              "a backup restored over a live store",
              context -> backUpAndRestore(context, () -> {}, context.randomDuration())),
          new Disturbance(
              "a backup restored into a wiped store",
              context ->
                  backUpAndRestore(
                      context,
                      () -> loseOnceJournaled(context, MemoryStore.Snapshot.EMPTY, 5),
                      REPLACEMENT_TIME.plusSeconds(1))));

  private static final Duration JOURNAL_SYNC = Duration.ofMillis(20);

  private StoreFaults() {}

  /** Compacts between the scan and the watch of every node that reads the store again. */
  private static void compaction(FaultContext context) {
    MemoryStore store = context.sim().store();
    context.trace("compactions");
    context.sim().breakWatches();
    for (int i = 0; i < 50; i++) {
      context.later(Duration.ofMillis(200 + 10 * i), () -> store.compact(store.revision()).join());
    }
  }

  /** The plan changes hands after the backup, so the backup is wrong about its owner. */
  private static void backUpAndRestore(FaultContext context, Runnable disaster, Duration delay) {
    context
        .simNode()
        .node()
        .ifPresent(
            node ->
                context.when(
                    node.backup().all(),
                    lines -> {
                      context.trace("a backup is taken");
                      context.later(
                          Duration.ZERO, () -> RandomCommands.FAILOVER.play().accept(context));
                      context.later(
                          context.upTo(Duration.ofSeconds(5)),
                          () -> {
                            disaster.run();
                            context.later(delay, () -> restore(context, lines));
                          });
                    }));
  }

  private static void restore(FaultContext context, List<String> lines) {
    context
        .simNode()
        .node()
        .ifPresent(
            node -> {
              context.trace("the backup is restored");
              context.when(
                  node.restore(
                      () -> BackupLines.of(lines), new RestoreOptions("admin", "", false, true)),
                  report ->
                      context.later(
                          context.upTo(Duration.ofSeconds(4)),
                          () -> RandomCommands.recover(context)));
            });
  }

  static void loseOnceJournaled(FaultContext context, MemoryStore.Snapshot snapshot, int tries) {
    Duration quietFor = context.sim().monitor().sinceLastDecision().minus(JOURNAL_SYNC);
    boolean journaledByAll =
        context.sim().simNodes().stream()
            .allMatch(
                simNode ->
                    simNode
                        .node()
                        .map(Node::cluster)
                        .filter(
                            view ->
                                view.quorum()
                                    && view.viewAge()
                                            .plus(view.viewAge().dividedBy(20))
                                            .compareTo(quietFor)
                                        < 0)
                        .isPresent());
    if (journaledByAll) {
      lose(context, snapshot, true);
    } else if (tries > 0) {
      context.later(Duration.ofMillis(100), () -> loseOnceJournaled(context, snapshot, tries - 1));
    }
  }

  static void lose(FaultContext context, MemoryStore.Snapshot snapshot, boolean journaledByAll) {
    if (context.injector().hasLostStore()) {
      return;
    }
    context.trace("the store is lost, and will come back at revision " + snapshot.revision());
    context.injector().loseStore();
    context.injector().addOutages(1);
    context.sim().restoreStore(snapshot, journaledByAll);
    context.sim().timeline().after(REPLACEMENT_TIME, () -> context.injector().addOutages(-1));
    context.later(
        REPLACEMENT_TIME.plus(context.upTo(Duration.ofSeconds(8))),
        () -> RandomCommands.recover(context));
  }
}
