package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.MirrorFeed;
import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.MemberRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.plan.NodeName;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.time.Timeline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** When a node reads the whole store again, which is the dearest thing that it can do. */
class FeedTest {
  private static final Duration SECOND = Duration.ofSeconds(1);

  private final Timeline timeline = new Timeline(1);
  private final Loop loop = new Loop(new SimProcess(timeline, 1));
  private final MemoryStore store = new MemoryStore();
  private final Deque<Runnable> backlog = new ArrayDeque<>();
  private final Mirror mirror =
      new Mirror(
          new NodeIdentity(new NodeName("dc1"), new MemberRecord("journal", "first")),
          plan -> Optional.empty(),
          loop.now(),
          Heartbeat.INTERVAL);
  private final MirrorFeed feed =
      new MirrorFeed(new HeldBack(), loop, mirror, update -> {}, Assertions::fail);
  private int scans;

  @BeforeEach
  void follow() {
    write("kept", "1");
    feed.reload();
    timeline.run(SECOND.multipliedBy(5));
  }

  @Test
  void aWatchThatBringsNothingIsReplacedByAScanThatFindsWhatItMissed() {
    write("added", "1");
    write("kept", null);
    feed.expectRevision(store.revision());
    timeline.run(Store.DEADLINE.plus(SECOND));
    assertThat(scans).isEqualTo(2);
    assertThat(mirror.blobs()).containsOnlyKeys("added");
  }

  @Test
  void aWatchThatIsBehindGetsTwentySecondsToCatchUp() {
    fallBehindFor(10);
    assertThat(scans).isOne();
    fallBehindFor(12);
    assertThat(scans).isEqualTo(2);
  }

  @Test
  void catchingUpStartsThoseSecondsAgain() {
    for (int round = 0; round < 4; round++) {
      fallBehindFor(10);
      while (!backlog.isEmpty()) {
        backlog.remove().run();
      }
      timeline.run(SECOND);
    }
    assertThat(scans).isOne();
    assertThat(mirror.revision()).isEqualTo(store.revision());
  }

  @Test
  void aWatchThatWorkedIsReplacedAtOnceAndOneThatKeepsBreakingAfterAPause() {
    Duration moment = Loop.RETRY_DELAY.dividedBy(4);
    store.breakWatches("an election");
    timeline.run(moment);
    assertThat(scans).isEqualTo(2);
    store.breakWatches("another");
    timeline.run(moment);
    assertThat(scans).isEqualTo(2);
    timeline.run(Loop.RETRY_DELAY);
    assertThat(scans).isEqualTo(3);
  }

  /** Each second brings three writes, and the watch passes one on. */
  private void fallBehindFor(int seconds) {
    for (int second = 0; second < seconds; second++) {
      List.of("a", "b", "c").forEach(name -> write(name, "at " + timeline.now()));
      feed.expectRevision(store.revision());
      backlog.remove().run();
      timeline.run(SECOND);
    }
  }

  private void write(String blob, @Nullable String value) {
    store
        .commit(
            new Transaction(List.of(), List.of(new Transaction.Write(StoreKeys.blob(blob), value))))
        .join();
  }

  /** Puts what its watches bring in the backlog. */
  private final class HeldBack implements Store {
    @Override
    public Cancellable watch(String prefix, long afterRevision, Watcher watcher) {
      backlog.clear();
      return store.watch(
          prefix,
          afterRevision,
          new Watcher() {
            @Override
            public void changed(List<Change> changes) {
              backlog.add(() -> watcher.changed(changes));
            }

            @Override
            public void broken(String cause) {
              watcher.broken(cause);
            }
          });
    }

    @Override
    public CompletableFuture<Page> scan(
        String prefix, @Nullable String afterKey, int limit, long revision) {
      scans++;
      return store.scan(prefix, afterKey, limit, revision);
    }

    @Override
    public CompletableFuture<Optional<Entry>> get(String key) {
      return store.get(key);
    }

    @Override
    public CompletableFuture<CommitResult> commit(Transaction transaction) {
      return store.commit(transaction);
    }

    @Override
    public CompletableFuture<Void> compact(long revision) {
      return store.compact(revision);
    }

    @Override
    public boolean highlyAvailable() {
      return true;
    }

    @Override
    public void close() {
      store.close();
    }
  }
}
