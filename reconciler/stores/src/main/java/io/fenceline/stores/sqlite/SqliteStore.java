package io.fenceline.stores.sqlite;

import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The embedded store: durable, for one node. Futures and watchers are called on its thread, and
 * must neither block it nor close the store.
 */
public final class SqliteStore implements Store {
  private record Commit(Transaction transaction, CompletableFuture<CommitResult> result) {}

  /** Leaves a busy process time to report a stalled disk within the deadline. */
  private static final long DISK_TIMEOUT_MILLIS = DEADLINE.minusMillis(100).toMillis();

  private static final String STALLED = "its disk gave no answer in time";

  private final Path file;
  private final SqliteDatabase database;
  private final RevisionedDatabase revisions;
  private final DiskThread<Commit> disk = new DiskThread<>("store", this::commitGroup);
  private final Set<Watch> watches = new CopyOnWriteArraySet<>();

  private SqliteStore(Path file, SqliteDatabase database) {
    this.file = file;
    this.database = database;
    revisions = new RevisionedDatabase(database);
  }

  /**
   * Opens the file, or creates it.
   *
   * @throws IOException with a message for operators, if it is in use, damaged or too new
   */
  public static SqliteStore open(Path file) throws IOException {
    return new SqliteStore(file, SqliteDatabase.open(file, SqliteFile.Kind.STORE));
  }

  @Override
  public CompletableFuture<Optional<Entry>> get(String key) {
    return read(() -> database.get(key));
  }

  @Override
  public CompletableFuture<Page> scan(
      String prefix, @Nullable String afterKey, int limit, long revision) {
    return read(() -> revisions.scan(prefix, afterKey, limit, revision));
  }

  @Override
  public Cancellable watch(String prefix, long afterRevision, Watcher watcher) {
    Watch watch = new Watch(prefix, afterRevision, watcher);
    watches.add(watch);
    if (!disk.run(watch::catchUp)) {
      watch.breakOff(DiskThread.REFUSED);
    }
    return () -> watches.remove(watch);
  }

  @Override
  public CompletableFuture<CommitResult> commit(Transaction transaction) {
    CompletableFuture<CommitResult> result = new CompletableFuture<>();
    if (!disk.write(new Commit(transaction, result))) {
      result.complete(unknown(DiskThread.REFUSED));
    }
    return result.completeOnTimeout(unknown(STALLED), DISK_TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
  }

  /** Does nothing, since only a limited number of past revisions is kept, in memory. */
  @Override
  public CompletableFuture<Void> compact(long revision) {
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public boolean highlyAvailable() {
    return false;
  }

  @Override
  public void close() {
    disk.close(database);
    watches.forEach(watch -> watch.breakOff("it is closed"));
  }

  private void commitGroup(List<Commit> group) {
    try {
      List<CommitResult> results =
          revisions.commit(group.stream().map(Commit::transaction).toList());
      for (int i = 0; i < group.size(); i++) {
        group.get(i).result().complete(results.get(i));
      }
    } catch (SQLException | IOException e) {
      group.forEach(commit -> commit.result().complete(unknown(e.getMessage())));
    }
    watches.forEach(Watch::catchUp);
  }

  private <T> CompletableFuture<T> read(Callable<T> query) {
    CompletableFuture<T> answer = new CompletableFuture<>();
    if (!disk.run(() -> complete(answer, query))) {
      return CompletableFuture.failedFuture(
          new StoreUnavailableException(describe(DiskThread.REFUSED)));
    }
    CompletableFuture<T> result = new CompletableFuture<>();
    var unused =
        answer
            .orTimeout(DISK_TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
            .whenComplete(
                (value, error) -> {
                  if (error == null) {
                    result.complete(value);
                  } else {
                    String cause = error instanceof TimeoutException ? STALLED : error.getMessage();
                    result.completeExceptionally(new StoreUnavailableException(describe(cause)));
                  }
                });
    return result;
  }

  private static <T> void complete(CompletableFuture<T> answer, Callable<T> query) {
    try {
      answer.complete(query.call());
    } catch (Exception e) {
      answer.completeExceptionally(e);
    }
  }

  private CommitResult unknown(@Nullable String cause) {
    return new CommitResult.Unknown(describe(cause));
  }

  private String describe(@Nullable String cause) {
    return "the embedded store " + file + ": " + cause;
  }

  private final class Watch {
    private final String prefix;
    private final Watcher watcher;
    private long seen;

    Watch(String prefix, long seen, Watcher watcher) {
      this.prefix = prefix;
      this.seen = seen;
      this.watcher = watcher;
    }

    void catchUp() {
      try {
        List<Change> changes = revisions.changesAfter(seen, prefix);
        seen = revisions.head();
        if (!changes.isEmpty() && watches.contains(this)) {
          watcher.changed(changes);
        }
      } catch (SQLException | RuntimeException e) {
        breakOff(e.getMessage());
      }
    }

    void breakOff(@Nullable String cause) {
      if (watches.remove(this)) {
        watcher.broken(describe(cause));
      }
    }
  }
}
