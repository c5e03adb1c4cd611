package io.fenceline.stores;

import static io.fenceline.stores.RetryingStoreClient.eventually;
import static io.fenceline.stores.RetryingStoreClient.putting;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.CommitResult.Committed;
import io.fenceline.engine.port.CommitResult.Conflict;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Store.Change;
import io.fenceline.engine.port.Store.Entry;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.port.Transaction.Guard;
import io.fenceline.engine.port.Transaction.RevisionIs;
import io.fenceline.engine.port.Transaction.ValueIs;
import io.fenceline.engine.port.Transaction.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What every store does alike. */
abstract class StoreContract {
  Store store;
  RetryingStoreClient client;

  /** A store with no keys. */
  abstract Store open() throws Exception;

  /** Discards all history before this revision, which is the present one. */
  abstract void compact(long revision) throws Exception;

  void use(Store opened) {
    store = opened;
    client = new RetryingStoreClient(opened);
  }

  @BeforeEach
  void openStore() throws Exception {
    use(open());
  }

  @AfterEach
  void closeStore() {
    store.close();
  }

  @Test
  void readsBackExactlyWhatWasWritten() {
    assertThat(client.get("k")).isEmpty();
    for (String value : List.of("", "007", "a\0b", "'; é 😀\r\n")) {
      long revision = client.put("k", value);
      assertThat(client.get("k")).contains(new Entry("k", value, revision));
    }
    client.put("k", null);
    assertThat(client.get("k")).isEmpty();
  }

  @Test
  void writesOnlyIfEveryGuardHolds() {
    long revision = client.put("k", "v");
    Guard holds = new RevisionIs("k", revision);
    for (Guard fails :
        List.<Guard>of(
            new RevisionIs("k", 0),
            new RevisionIs("k", revision - 1),
            new RevisionIs("absent", revision),
            new ValueIs("k", "V"),
            new ValueIs("absent", ""))) {
      assertThat(client.commit(List.of(holds, fails), new Write("out", "x")))
          .as("%s", fails)
          .isEqualTo(new Conflict());
    }
    assertThat(client.get("out")).isEmpty();
    List<Guard> all = List.of(holds, new RevisionIs("absent", 0), new ValueIs("k", "v"));
    assertThat(client.commit(all, new Write("out", "x"))).isEqualTo(new Committed(revision + 1));
  }

  @Test
  void aCommitThatChangesNothingTakesNoRevision() {
    long revision = client.put("k", "v");
    assertThat(client.resend(putting("absent", null))).isEqualTo(new Committed(revision));
    assertThat(client.resend(new Transaction(List.of(new ValueIs("k", "v")), List.of())))
        .isEqualTo(new Committed(revision));
  }

  @Test
  void takesTheLargestTransaction() {
    List<String> keys =
        IntStream.range(1, Transaction.MAX_OPERATIONS).mapToObj(i -> "k/" + i).toList();
    client.commit(
        keys.stream().<Guard>map(key -> new RevisionIs(key, 0)).toList(),
        keys.stream().map(key -> new Write(key, "v")).toArray(Write[]::new));
    assertThat(client.scanAll("k/", 1000, () -> {})).hasSameSizeAs(keys);
  }

  @Test
  void oneOfManyRacingSwapsWins() {
    List<Guard> unchanged = List.of(new RevisionIs("k", client.put("k", "start")));
    List<CompletableFuture<CommitResult>> racers =
        IntStream.range(0, 50)
            .mapToObj(
                i -> store.commit(new Transaction(unchanged, List.of(new Write("k", "r" + i)))))
            .toList();
    List<CommitResult> results = racers.stream().map(CompletableFuture::join).toList();
    Entry winner = eventually().until(() -> client.get("k").get(), e -> e.value().startsWith("r"));
    int index = Integer.parseInt(winner.value().substring(1));
    assertThat(results.get(index)).isNotEqualTo(new Conflict());
    assertThat(IntStream.range(0, 50).filter(i -> results.get(i) instanceof Committed).boxed())
        .isSubsetOf(index);
  }

  @Test
  void scansOnePrefixInByteOrder() {
    List<String> ordered = List.of("p/", "p/B", "p/a", "p/a/", "p/é", "p/\uffee", "p/😀");
    for (String key : List.of("p", "p.", "p0", "q/a")) {
      client.put(key, "outside");
    }
    client.write(ordered.stream().map(key -> new Write(key, "v")).toArray(Write[]::new));
    for (int limit : List.of(1, 2, 7, 100)) {
      assertThat(client.scanAll("p/", limit, () -> {})).map(Entry::key).isEqualTo(ordered);
    }
    assertThat(client.scanAll("", 100, () -> {})).map(Entry::key).contains("p", "p/😀", "q/a");
    assertThat(client.scan("none/", null, 10, 0).more()).isFalse();
  }

  @Test
  void laterPagesShowTheFirstPagesRevisionWhileWritesGoOn() {
    Random random = new Random(1);
    Runnable churn =
        () ->
            client.write(
                random
                    .ints(10, 70)
                    .distinct()
                    .limit(12)
                    .mapToObj(
                        i ->
                            new Write(
                                "p/" + i, random.nextInt(3) == 0 ? null : "v" + random.nextInt()))
                    .toArray(Write[]::new));
    IntStream.range(0, 8).forEach(i -> churn.run());
    for (int limit : List.of(1, 3, 10)) {
      List<Entry> before = client.scanAll("p/", 100, () -> {});
      assertThat(client.scanAll("p/", limit, churn)).hasSizeGreaterThan(limit).isEqualTo(before);
    }
  }

  @Test
  void scansMoreLargeValuesThanOneReplyHolds() {
    String large = "x".repeat(256 * 1024);
    IntStream.range(0, 70).forEach(i -> client.put("p/" + i, large));
    assertThat(client.scanAll("p/", 500, () -> {}))
        .hasSize(70)
        .allMatch(e -> e.value().equals(large));
  }

  @Test
  void aWatchSeesEveryChangeAfterItsRevisionInWholeRevisions() {
    long start = client.put("p/before", "v");
    long first = client.write(new Write("p/a", "1"), new Write("p/b", "1"), new Write("q", "1"));
    client.put("q", "2");
    long last =
        client.write(new Write("p/a", null), new Write("p/absent", null), new Write("p/b", "2"));
    RecordingWatcher watcher = RecordingWatcher.until(store, "p/", start, last);
    assertThat(watcher.changes())
        .containsExactly(
            new Change("p/a", "1", first),
            new Change("p/b", "1", first),
            new Change("p/a", null, last),
            new Change("p/b", "2", last));
    assertThat(watcher.batches).allMatch(batch -> batch.size() == 2 || batch.size() == 4);
  }

  @Test
  void aWatchFollowsLiveWritesUntilItIsCancelled() {
    long start = client.put("p/a", "0");
    RecordingWatcher cancelled = new RecordingWatcher();
    Cancellable watch = store.watch("p/", start, cancelled);
    watch.cancel();
    eventually()
        .untilAsserted(
            () -> {
              RecordingWatcher live = new RecordingWatcher();
              store.watch("p/", client.put("p/a", "old"), live);
              long revision = client.put("p/a", "new");
              live.awaitRevisionOrBreak(revision);
              assertThat(live.changes()).containsExactly(new Change("p/a", "new", revision));
            });
    assertThat(cancelled.batches).isEmpty();
  }

  @Test
  void compactionFailsWhatNeedsTheLostHistoryAndNothingElse() throws Exception {
    long old = client.put("p/a", "1");
    long deletion = client.put("p/a", null);
    compact(deletion);
    RetryingStoreClient.awaitFailure(() -> store.scan("p/", null, 10, old), "compacted");
    // This watch needs only the compacted revision itself, whose deletion etcd would leave out.
    eventually()
        .untilAsserted(
            () -> {
              RecordingWatcher late = new RecordingWatcher();
              store.watch("p/", old, late);
              assertThat(late.awaitBreak()).contains("compacted");
              assertThat(late.batches).isEmpty();
            });
    long next = client.put("p/b", "2");
    assertThat(client.scan("p/", null, 10, deletion).entries()).isEmpty();
    assertThat(RecordingWatcher.until(store, "p/", deletion, next).changes())
        .containsExactly(new Change("p/b", "2", next));
  }

  @Test
  void aScanOfTheFutureFails() {
    long revision = client.put("k", "v");
    RetryingStoreClient.awaitFailure(() -> store.scan("", null, 10, revision + 1000), "future");
  }

  /** Each of a pair writes what the other is guarded by. Sizes run up to the largest. */
  @Test
  void underLoadExactlyOneOfTwoConflictingCommitsIsApplied() {
    List<Transaction> flood = new ArrayList<>();
    for (int pair = 0; pair < 200; pair++) {
      for (int side = 0; side < 2; side++) {
        String own = pair + "/" + side;
        List<Write> writes = new ArrayList<>(List.of(new Write(own, "")));
        for (int more = pair % 16 == 0 ? pair % 128 : 0; more > 0; more--) {
          writes.add(new Write("more/" + own + "/" + more, ""));
        }
        flood.add(
            new Transaction(
                List.of(new RevisionIs(pair + "/" + (1 - side), 0), new RevisionIs(own, 0)),
                writes));
      }
    }

    List<CompletableFuture<CommitResult>> results = flood.stream().map(store::commit).toList();

    for (int i = 0; i < flood.size(); i++) {
      if (results.get(i).join() instanceof CommitResult.Unknown unknown) {
        assertThat(unknown.toString()).doesNotContain("too many operations", "duplicate key");
        client.resend(flood.get(i));
      }
    }
    Map<String, Long> landed =
        client.scanAll("", 128, () -> {}).stream().collect(toMap(Entry::key, Entry::revision));
    for (int i = 0; i < flood.size(); i++) {
      Long revision = landed.get(i / 2 + "/" + i % 2);
      assertThat(landed.containsKey(i / 2 + "/" + (1 - i % 2)))
          .as("the other of %d", i)
          .isEqualTo(revision == null);
      if (!(results.get(i).join() instanceof CommitResult.Unknown)) {
        assertThat(results.get(i).join())
            .isEqualTo(revision == null ? new Conflict() : new Committed(revision));
      }
    }
  }
}
