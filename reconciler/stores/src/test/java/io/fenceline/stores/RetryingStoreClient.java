package io.fenceline.stores;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Store.Entry;
import io.fenceline.engine.port.Store.Page;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.port.Transaction.Guard;
import io.fenceline.engine.port.Transaction.RevisionIs;
import io.fenceline.engine.port.Transaction.Write;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.awaitility.core.ConditionFactory;

/** Uses a store as the engine does, so that a deadline missed on a busy machine fails no test. */
record RetryingStoreClient(Store store) {
  static ConditionFactory eventually() {
    return await()
        .atMost(Duration.ofSeconds(60))
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20));
  }

  static Transaction putting(String key, String value) {
    return new Transaction(List.of(), List.of(new Write(key, value)));
  }

  Optional<Entry> get(String key) {
    return read(() -> store.get(key));
  }

  Page scan(String prefix, String afterKey, int limit, long revision) {
    return read(() -> store.scan(prefix, afterKey, limit, revision));
  }

  /** Every page of a scan, with something done between each two. */
  List<Entry> scanAll(String prefix, int limit, Runnable betweenPages) {
    Page page = scan(prefix, null, limit, 0);
    long revision = page.revision();
    List<Entry> all = new ArrayList<>(page.entries());
    while (page.more()) {
      betweenPages.run();
      page = scan(prefix, all.get(all.size() - 1).key(), limit, revision);
      assertThat(page.revision()).isEqualTo(revision);
      assertThat(page.entries()).isNotEmpty().hasSizeLessThanOrEqualTo(limit);
      all.addAll(page.entries());
    }
    return all;
  }

  long put(String key, String value) {
    return write(new Write(key, value));
  }

  long write(Write... writes) {
    return ((CommitResult.Committed) commit(List.of(), writes)).revision();
  }

  /** Commits exactly once, by resending under a write id. */
  CommitResult commit(List<Guard> guards, Write... writes) {
    String id = "~id/" + UUID.randomUUID();
    List<Guard> allGuards = new ArrayList<>(guards);
    allGuards.add(new RevisionIs(id, 0));
    List<Write> allWrites = new ArrayList<>(List.of(writes));
    allWrites.add(new Write(id, ""));
    CommitResult result = resend(new Transaction(allGuards, allWrites));
    return result instanceof CommitResult.Committed
        ? result
        : get(id).<CommitResult>map(e -> new CommitResult.Committed(e.revision())).orElse(result);
  }

  CommitResult resend(Transaction transaction) {
    return eventually()
        .until(() -> store.commit(transaction).join(), r -> !(r instanceof CommitResult.Unknown));
  }

  static void awaitFailure(Supplier<CompletableFuture<?>> read, String cause) {
    eventually()
        .untilAsserted(
            () ->
                assertThat(read.get().handle((value, error) -> error).join())
                    .isInstanceOf(StoreUnavailableException.class)
                    .hasMessageContaining(cause));
  }

  private static <T> T read(Supplier<CompletableFuture<T>> read) {
    return eventually().ignoreExceptions().until(() -> read.get().join(), value -> true);
  }
}
