package io.fenceline.stores.etcd;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.Transaction;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class CommitPacerTest {
  private final EtcdKeyspace keys = new EtcdKeyspace("/p");
  private final Queue<Runnable> beats = new ArrayDeque<>();
  private final List<Integer> sizesSent = new ArrayList<>();
  private final List<Duration> delays = new ArrayList<>();
  private final CommitPacer pacer =
      new CommitPacer(
          (delay, beat) -> {
            delays.add(delay);
            beats.add(beat);
          },
          group -> sizesSent.add(group.request(keys).getSuccessCount()));

  @Test
  void aFewCommitsAreSentAtOnceAndManyInGroups() {
    submit(CommitPacer.BURST);
    assertThat(sizesSent).hasSize(CommitPacer.BURST).containsOnly(1);
    sizesSent.clear();

    submit(72);
    assertThat(sizesSent).isEmpty();
    beats.remove().run();

    assertThat(sizesSent).containsExactly(64, 8);
  }

  @Test
  void afterHeavyLoadTheTimerStopsAndCommitsAreSentAtOnceAgain() {
    submit(100);
    for (int beat = 0; beat <= CommitPacer.BURST; beat++) {
      assertThat(beats).hasSize(1);
      beats.remove().run();
    }
    assertThat(beats).isEmpty();
    sizesSent.clear();

    submit(CommitPacer.BURST);

    assertThat(sizesSent).hasSize(CommitPacer.BURST);
  }

  @Test
  void theIntervalGrowsUnderLoadAndShrinksAfterIt() {
    submit(CommitPacer.BURST + 500);
    beats.remove().run();
    beats.remove().run();
    assertThat(delays)
        .containsExactly(
            CommitPacer.MIN_INTERVAL, CommitPacer.MAX_INTERVAL, CommitPacer.MIN_INTERVAL);
  }

  private void submit(int count) {
    for (int i = 0; i < count; i++) {
      Transaction put = new Transaction(List.of(), List.of(new Transaction.Write("k" + i, "v")));
      pacer.submit(new CommitGroup.Commit(put, keys.txn(put), new CompletableFuture<>()));
    }
  }
}
