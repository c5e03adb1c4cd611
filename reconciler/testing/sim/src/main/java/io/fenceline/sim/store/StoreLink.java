package io.fenceline.sim.store;

import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Keys;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.time.Timeline;
import io.fenceline.sim.time.Tripwire;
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
public final class StoreLink implements Store {
  private static final Duration LEAST_DELAY = Duration.ofMillis(1);
  private static final Duration POLL = Duration.ofMillis(300);
  private static final String SILENT = "no answer in time";

  private final MemoryStore store;
  private final Timeline timeline;
  private final SimProcess process;
  private final Line line;
  private final Tripwire tripwire;
  private final Consumer<Mishap> counter;

  public StoreLink(
      MemoryStore store,
      Timeline timeline,
      SimProcess process,
      Line line,
      Tripwire tripwire,
      Consumer<Mishap> counter) {
    this.counter = counter;
    this.store = store;
    this.timeline = timeline;
    this.process = process;
    this.line = line;
    this.tripwire = tripwire;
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
    Exchange exchange = new Exchange(() -> answer.complete(new CommitResult.Unknown(SILENT)));
    boolean report =
        !transaction.writes().isEmpty()
            && transaction.writes().get(0).key().startsWith(Keys.REPORTS);
    Optional<Runnable> sent =
        report && process.isAlive() ? Optional.of(() -> {}) : tripwire.cross(process);
    sent.ifPresent(
        landed ->
            exchange.send(
                () -> {
                  boolean arrives = line.carriesRequests() && line.takesWrites() && !mishap();
                  if (arrives) {
                    CommitResult result = store.commit(transaction).join();
                    exchange.reply(() -> answer.complete(result));
                  } else {
                    exchange.timeOut();
                  }
                  landed.run();
                  if (arrives ? mishap() : timeline.random().nextInt(3) == 0) {
                    landLate(
                        transaction,
                        store.lives(),
                        arrives ? Mishap.COMMIT_IS_REPEATED : Mishap.COMMIT_LANDS_LATE);
                  }
                }));
    return answer;
  }

  @Override
  public Cancellable watch(String prefix, long afterRevision, Watcher watcher) {
    Relay relay = new Relay(watcher);
    long life = store.lives();
    timeline.after(delay(), () -> relay.open(prefix, afterRevision, life));
    return relay::end;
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
        new Exchange(() -> answer.completeExceptionally(new StoreUnavailableException(SILENT)));
    exchange.send(
        () -> {
          if (line.carriesRequests() && !mishap()) {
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

  private void landLate(Transaction transaction, long life, Mishap kind) {
    timeline.after(
        timeline.between(POLL, DEADLINE.multipliedBy(3)),
        () -> {
          if (life != store.lives()) {
            return;
          }
          if (line.carriesRequests() && line.takesWrites()) {
            counter.accept(kind);
            store.commit(transaction).join();
          } else {
            landLate(transaction, life, kind);
          }
        });
  }

  private boolean mishap() {
    double chance = line.weather().mishaps();
    return chance > 0 && timeline.random().nextDouble() < chance;
  }

  private Duration delay() {
    return timeline.between(LEAST_DELAY, line.weather().mostDelay());
  }

  /** One request, and its answer or else its deadline. */
  private final class Exchange {
    private final Runnable onSilence;
    private final Duration deadline = timeline.now().plus(DEADLINE);

    Exchange(Runnable onSilence) {
      this.onSilence = onSilence;
    }

    void send(Runnable arrival) {
      timeline.after(delay(), arrival);
    }

    void reply(Runnable answer) {
      boolean late = mishap();
      if (late) {
        counter.accept(Mishap.REPLY_IS_LATE);
      }
      Duration takes = late ? timeline.between(LEAST_DELAY, DEADLINE) : delay();
      if (timeline.now().plus(takes).compareTo(deadline) >= 0) {
        timeOut();
        return;
      }
      timeline.after(
          takes,
          () -> {
            if (line.carriesAnswers() && !mishap()) {
              process.deliver(answer);
            } else {
              counter.accept(Mishap.REPLY_IS_LOST);
              timeOut();
            }
          });
    }

    void timeOut() {
      timeline.after(deadline.minus(timeline.now()), () -> process.deliver(onSilence));
    }
  }

  /** Passes a watch's changes on in order. When it fails, it says so or just goes quiet. */
  private final class Relay implements Watcher {
    private final Watcher watcher;
    private final Deque<List<Change>> inTransit = new ArrayDeque<>();
    private @Nullable Cancellable source;
    private boolean over;

    Relay(Watcher watcher) {
      this.watcher = watcher;
    }

    void open(String prefix, long afterRevision, long life) {
      if (life != store.lives()) {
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
      } else if (line.carriesAnswers() && !(mishap() && timeline.random().nextInt(10) == 0)) {
        process.deliver(() -> watcher.changed(changes));
        if (mishap()) {
          counter.accept(Mishap.CHANGES_ARE_REPEATED);
          process.deliver(() -> watcher.changed(changes));
        }
      } else if (line.weather().mishaps() > 0 && timeline.random().nextInt(4) == 0) {
        counter.accept(Mishap.WATCH_STALLS);
        end();
      } else {
        counter.accept(Mishap.WATCH_BREAKS);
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
