package io.fenceline.engine.backup;

import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the store calls of a backup or a restore on a loop. It retries through a short outage. Any
 * other error fails the job, and never the node.
 */
final class StoreJob {
  private static final Duration GIVE_UP_AFTER = Duration.ofSeconds(15);
  private static final int PAGE_SIZE = 128;

  private final Store store;
  private final Loop loop;
  private final Consumer<RuntimeException> onFailure;
  private @Nullable Duration stuckSince;

  StoreJob(Store store, Loop loop, Consumer<RuntimeException> onFailure) {
    this.store = store;
    this.loop = loop;
    this.onFailure = onFailure;
  }

  Instant wallClock() {
    return loop.wallClock();
  }

  void run(Runnable step) {
    loop.run(() -> guarded(step));
  }

  /** Waits for a future. If it fails, the job fails without a retry. */
  <T> void when(CompletableFuture<T> future, Consumer<T> then) {
    // The future is joined to get its exception, since the loop passes on only the message.
    Runnable step = () -> guarded(() -> then.accept(future.join()));
    loop.when(future, value -> step.run(), cause -> step.run());
  }

  /** Does a step for each item in turn. A step calls its second argument once it is done. */
  <T> void each(Iterator<T> items, BiConsumer<T, Runnable> step, Runnable then) {
    if (items.hasNext()) {
      step.accept(items.next(), () -> run(() -> each(items, step, then)));
    } else {
      then.run();
    }
  }

  void get(String key, Consumer<Optional<Store.Entry>> then) {
    read(() -> store.get(key), then);
  }

  void page(String prefix, @Nullable String afterKey, long revision, Consumer<Store.Page> then) {
    read(() -> store.scan(prefix, afterKey, PAGE_SIZE, revision), then);
  }

  /** Reads every record under a prefix, each page as of the present. */
  void scan(String prefix, Consumer<List<Store.Entry>> then) {
    scan(
        prefix,
        false,
        new Store.Page(new ArrayList<>(), true, 0),
        all -> then.accept(all.entries()));
  }

  /** Reads every record under a prefix as of one revision, and passes them on as a single page. */
  void scanAtOneRevision(String prefix, Consumer<Store.Page> then) {
    scan(prefix, true, new Store.Page(new ArrayList<>(), true, 0), then);
  }

  /**
   * Commits, and passes on the revision. After a conflict or an unknown result it runs {@code
   * again}, which must read the store afresh, since the commit may have been applied.
   */
  void commit(
      List<Transaction.Guard> guards,
      List<Transaction.Write> writes,
      LongConsumer done,
      Runnable again) {
    when(
        store.commit(new Transaction(guards, writes)),
        result -> {
          if (result instanceof CommitResult.Committed committed) {
            progressed();
            done.accept(committed.revision());
          } else {
            retry(
                result instanceof CommitResult.Unknown unknown
                    ? unknown.cause()
                    : "the store keeps changing",
                again);
          }
        });
  }

  /** Tries a step again shortly, unless nothing has worked for too long. */
  void retry(String cause, Runnable again) {
    if (stuckSince == null) {
      stuckSince = loop.now();
    }
    if (loop.since(stuckSince).compareTo(GIVE_UP_AFTER) > 0) {
      onFailure.accept(new StoreUnavailableException(cause));
    } else {
      loop.retry(() -> guarded(again));
    }
  }

  /**
   * Restarts the time until the job gives up. A successful read does not do that by itself, or a
   * job whose commits all fail would retry for ever.
   */
  void progressed() {
    stuckSince = null;
  }

  private void scan(
      String prefix, boolean oneRevision, Store.Page soFar, Consumer<Store.Page> then) {
    if (!soFar.more()) {
      then.accept(soFar);
      return;
    }
    page(
        prefix,
        soFar.entries().isEmpty() ? null : soFar.lastKey(),
        oneRevision ? soFar.revision() : 0,
        page -> {
          soFar.entries().addAll(page.entries());
          scan(
              prefix,
              oneRevision,
              new Store.Page(soFar.entries(), page.more(), page.revision()),
              then);
        });
  }

  private <T> void read(Supplier<CompletableFuture<T>> question, Consumer<T> then) {
    loop.when(
        question.get(),
        value -> guarded(() -> then.accept(value)),
        cause -> retry(cause, () -> read(question, then)));
  }

  private void guarded(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException e) {
      onFailure.accept(
          e instanceof CompletionException && e.getCause() instanceof RuntimeException cause
              ? cause
              : e);
    }
  }
}
