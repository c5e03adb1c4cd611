package io.fenceline.sim.store;

import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.sim.time.CrashInjector;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.time.Timeline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One process's way to the shared store. Calls take time, and may get no answer; a commit that got
 * none may have landed, or may land once the line is back, and any may land twice.
 */
public final class SimStoreClient implements Store {
  private static final Duration MIN_DELAY = Duration.ofMillis(1);
  private static final Duration MIN_LATE_DELAY = Duration.ofMillis(300);
  private static final String TIMEOUT_MESSAGE = "no answer in time";

  private final MemoryStore store;
  private final Timeline timeline;
  private final SimProcess process;
  private final StoreRoute route;
  private final CrashInjector crashInjector;
  private final Consumer<StoreFault> counter;

  public SimStoreClient(
      MemoryStore store,
      Timeline timeline,
      SimProcess process,
      StoreRoute route,
      CrashInjector crashInjector,
      Consumer<StoreFault> counter) {
    this.counter = counter;
    this.store = store;
    this.timeline = timeline;
    this.process = process;
    this.route = route;
    this.crashInjector = crashInjector;
  }

  @Override
  public CompletableFuture<Optional<Entry>> get(String key) {
    return read(() -> store.get(key));
  }

  @Override
  public CompletableFuture<Page> scan(
      String prefix, @Nullable String afterKey, int limit, long revision) {
    return read(() -> store.scan(prefix, afterKey, limit, revision));
  }

  @Override
  public CompletableFuture<Void> compact(long revision) {
    return read(() -> store.compact(revision));
  }

  @Override
  public CompletableFuture<CommitResult> commit(Transaction transaction) {
    CompletableFuture<CommitResult> answer = new CompletableFuture<>();
    Exchange exchange =
        new Exchange(() -> answer.complete(new CommitResult.Unknown(TIMEOUT_MESSAGE)));
    boolean heartbeat =
        !transaction.writes().isEmpty()
            && transaction.writes().get(0).key().startsWith(StoreKeys.HEARTBEATS);
    Optional<Runnable> sent =
        heartbeat && process.isAlive()
            ? Optional.of(() -> {})
            : crashInjector.beforeWriteOrCall(process);
    sent.ifPresent(
        landed ->
            exchange.send(
                () -> {
                  boolean arrives =
                      route.carriesRequests() && route.takesWrites() && !randomFault();
                  if (arrives) {
                    CommitResult result = store.commit(transaction).join();
                    exchange.reply(() -> answer.complete(result));
                  } else {
                    exchange.timeOut();
                  }
                  landed.run();
                  if (arrives ? randomFault() : timeline.random().nextInt(3) == 0) {
                    landLate(
                        transaction,
                        store.restoreCount(),
                        arrives ? StoreFault.COMMIT_IS_REPEATED : StoreFault.COMMIT_LANDS_LATE);
                  }
                }));
    return answer;
  }

  @Override
  public Cancellable watch(String prefix, long afterRevision, Watcher watcher) {
    WatchRelay watchRelay = new WatchRelay(watcher);
    long restoreCount = store.restoreCount();
    timeline.after(delay(), () -> watchRelay.open(prefix, afterRevision, restoreCount));
    return watchRelay::end;
  }

  @Override
  public boolean highlyAvailable() {
    return true;
  }

  /** Does nothing: the link ends with its process. */
  @Override
  public void close() {}

  private <T> CompletableFuture<T> read(Supplier<CompletableFuture<T>> query) {
    CompletableFuture<T> answer = new CompletableFuture<>();
    Exchange exchange =
        new Exchange(
            () -> answer.completeExceptionally(new StoreUnavailableException(TIMEOUT_MESSAGE)));
    exchange.send(
        () -> {
          if (route.carriesRequests() && !randomFault()) {
            CompletableFuture<T> found = query.get();
            exchange.reply(
                () -> {
                  var unused =
                      found.handle(
                          (value, error) ->
                              error == null
                                  ? answer.complete(value)
                                  : answer.completeExceptionally(error));
                });
          } else {
            exchange.timeOut();
          }
        });
    return answer;
  }

  private void landLate(Transaction transaction, long restoreCount, StoreFault kind) {
    timeline.after(
        timeline.between(MIN_LATE_DELAY, DEADLINE.multipliedBy(3)),
        () -> {
          if (restoreCount != store.restoreCount()) {
            return;
          }
          if (route.carriesRequests() && route.takesWrites()) {
            counter.accept(kind);
            store.commit(transaction).join();
          } else {
            landLate(transaction, restoreCount, kind);
          }
        });
  }

  private boolean randomFault() {
    double chance = route.quality().faultProbability();
    return chance > 0 && timeline.random().nextDouble() < chance;
  }

  private Duration delay() {
    return timeline.between(MIN_DELAY, route.quality().maxDelay());
  }

  /** One request, and its answer or else its deadline. */
  private final class Exchange {
    private final Runnable onTimeout;
    private final Duration deadline = timeline.now().plus(DEADLINE);

    Exchange(Runnable onTimeout) {
      this.onTimeout = onTimeout;
    }

    void send(Runnable arrival) {
      timeline.after(delay(), arrival);
    }

    void reply(Runnable answer) {
      boolean late = randomFault();
      if (late) {
        counter.accept(StoreFault.REPLY_IS_LATE);
      }
      Duration takes = late ? timeline.between(MIN_DELAY, DEADLINE) : delay();
      if (timeline.now().plus(takes).compareTo(deadline) >= 0) {
        timeOut();
        return;
      }
      timeline.after(
          takes,
          () -> {
            if (route.carriesAnswers() && !randomFault()) {
              process.deliver(answer);
            } else {
              counter.accept(StoreFault.REPLY_IS_LOST);
              timeOut();
            }
          });
    }

    void timeOut() {
      timeline.after(deadline.minus(timeline.now()), () -> process.deliver(onTimeout));
    }
  }

  /** Passes a watch's changes on in order. When it fails, it says so or just goes quiet. */
  private final class WatchRelay implements Watcher {
    private final Watcher watcher;
    private final Deque<List<Change>> inTransit = new ArrayDeque<>();
    private @Nullable Cancellable source;
    private boolean over;

    WatchRelay(Watcher watcher) {
      this.watcher = watcher;
    }

    void open(String prefix, long afterRevision, long restoreCount) {
      if (restoreCount != store.restoreCount()) {
        broken("the store was replaced");
      } else if (!over) {
        source = store.watch(prefix, afterRevision, this);
      }
    }

    @Override
    public void changed(List<Change> changes) {
      inTransit.add(changes);
      timeline.after(delay(), this::arrive);
    }

    @Override
    public void broken(String cause) {
      end();
      process.execute(() -> watcher.broken(cause));
    }

    private void arrive() {
      List<Change> changes = inTransit.remove();
      if (over) {
        return;
      }
      if (!process.isAlive()) {
        end();
      } else if (route.carriesAnswers() && !(randomFault() && timeline.random().nextInt(10) == 0)) {
        process.deliver(() -> watcher.changed(changes));
        if (randomFault()) {
          counter.accept(StoreFault.CHANGES_ARE_REPEATED);
          process.deliver(() -> watcher.changed(changes));
        }
      } else if (route.quality().faultProbability() > 0 && timeline.random().nextInt(4) == 0) {
        counter.accept(StoreFault.WATCH_STALLS);
        end();
      } else {
        counter.accept(StoreFault.WATCH_BREAKS);
        broken("the connection was lost");
      }
    }

    void end() {
      over = true;
      if (source != null) {
        source.cancel();
      }
    }
  }
}
