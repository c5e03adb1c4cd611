package io.fenceline.sim.store;

import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.time.Timeline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One process's way to the shared store. Calls take time, and may get no answer; a commit that got
 * none may have landed, or may land once the link is back.
 */
public final class StoreLink implements Store {
  private static final Duration LEAST_DELAY = Duration.ofMillis(1);
  private static final Duration POLL = Duration.ofMillis(300);
  private static final String SILENT = "no answer in time";

  /**
   * How bad the link is while it is up.
   *
   * @param mishaps the chance that a message is lost or held up
   */
  public record Weather(Duration mostDelay, double mishaps) {
    public static final Weather FAIR = new Weather(LEAST_DELAY, 0);
  }

  private final MemoryStore store;
  private final Timeline timeline;
  private final SimProcess process;
  private final BooleanSupplier connected;
  private final BooleanSupplier writable;
  private final Supplier<Weather> weather;

  public StoreLink(
      MemoryStore store,
      Timeline timeline,
      SimProcess process,
      BooleanSupplier connected,
      BooleanSupplier writable,
      Supplier<Weather> weather) {
    this.writable = writable;
    this.store = store;
    this.timeline = timeline;
    this.process = process;
    this.connected = connected;
    this.weather = weather;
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
  public CompletableFuture<CommitResult> commit(Transaction transaction) {
    CompletableFuture<CommitResult> answer = new CompletableFuture<>();
    process.after(DEADLINE, () -> answer.complete(new CommitResult.Unknown(SILENT)));
    timeline.after(
        delay(),
        () -> {
          if (getsThrough() && writable.getAsBoolean()) {
            CommitResult result = store.commit(transaction).join();
            reply(() -> answer.complete(result));
          } else if (timeline.random().nextInt(3) == 0) {
            landLate(transaction);
          }
        });
    return answer;
  }

  @Override
  public CompletableFuture<Void> compact(long revision) {
    return read(() -> store.compact(revision));
  }

  @Override
  public Cancellable watch(String prefix, long afterRevision, Watcher watcher) {
    Relay relay = new Relay(watcher);
    relay.source = store.watch(prefix, afterRevision, relay);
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
    process.after(
        DEADLINE, () -> answer.completeExceptionally(new StoreUnavailableException(SILENT)));
    timeline.after(
        delay(),
        () -> {
          if (getsThrough()) {
            CompletableFuture<T> found = query.get();
            if (!found.isCompletedExceptionally()) {
              reply(() -> answer.complete(found.join()));
            }
          }
        });
    return answer;
  }

  private void reply(Runnable answer) {
    timeline.after(
        delay(),
        () -> {
          if (getsThrough()) {
            process.deliver(answer);
          }
        });
  }

  private void landLate(Transaction transaction) {
    timeline.after(
        timeline.between(POLL, DEADLINE.multipliedBy(3)),
        () -> {
          if (connected.getAsBoolean() && writable.getAsBoolean()) {
            store.commit(transaction).join();
          } else {
            landLate(transaction);
          }
        });
  }

  private boolean getsThrough() {
    return connected.getAsBoolean() && timeline.random().nextDouble() >= weather.get().mishaps();
  }

  private Duration delay() {
    return timeline.between(LEAST_DELAY, weather.get().mostDelay());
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
      } else if (connected.getAsBoolean()
          && timeline.random().nextDouble() >= weather.get().mishaps() / 10) {
        process.deliver(() -> watcher.changed(changes));
      } else if (weather.get().mishaps() > 0 && timeline.random().nextInt(4) == 0) {
        end();
      } else {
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
