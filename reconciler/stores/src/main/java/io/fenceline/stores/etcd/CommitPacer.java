package io.fenceline.stores.etcd;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Sends each commit at once while there are few, and in groups while there are many, as in an
 * evacuation. A request costs etcd and this process far more than a write within it does. Only the
 * I/O thread may call it.
 */
final class CommitPacer {
  static final Duration MIN_INTERVAL = Duration.ofMillis(15);

  /** The longest that a commit waits, which happens only under the heaviest load. */
  static final Duration MAX_INTERVAL = Duration.ofMillis(75);

  private static final Duration INTERVAL_PER_COMMIT = Duration.ofMillis(4);

  /**
   * How many commits are sent without delay. It is more than one failover needs from a node. Each
   * interval with no waiting commit gives one back.
   */
  static final int BURST = 24;

  private final BiConsumer<Duration, Runnable> timer;
  private final Consumer<CommitGroup> sender;
  private List<CommitGroup> waiting = new ArrayList<>();
  private int credit = BURST;

  CommitPacer(BiConsumer<Duration, Runnable> timer, Consumer<CommitGroup> sender) {
    this.timer = timer;
    this.sender = sender;
  }

  void submit(CommitGroup.Commit commit) {
    if (credit == BURST) {
      timer.accept(MIN_INTERVAL, this::flush);
    }
    if (credit > 0) {
      credit--;
      sender.accept(new CommitGroup(commit));
    } else if (waiting.isEmpty() || !waiting.get(waiting.size() - 1).offer(commit)) {
      waiting.add(new CommitGroup(commit));
    }
  }

  private void flush() {
    List<CommitGroup> due = waiting;
    waiting = new ArrayList<>();
    if (due.isEmpty()) {
      credit++;
    }
    if (credit < BURST) {
      Duration wait =
          INTERVAL_PER_COMMIT.multipliedBy(due.stream().mapToInt(CommitGroup::size).sum());
      timer.accept(Comparators.min(MAX_INTERVAL, Comparators.max(MIN_INTERVAL, wait)), this::flush);
    }
    due.forEach(sender);
  }
}
