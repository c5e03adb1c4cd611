package io.fenceline.sim.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A deterministic store for one thread. Its futures are complete when returned, and watchers are
 * called before a commit returns; they may call the store. As in etcd, the first revision is 1.
 */
public final class MemoryStore implements Store {
  private final NavigableMap<String, NavigableMap<Long, Change>> versions =
      new TreeMap<>((a, b) -> Arrays.compareUnsigned(a.getBytes(UTF_8), b.getBytes(UTF_8)));
  private final NavigableMap<Long, List<Change>> history = new TreeMap<>();
  private final List<Watch> watches = new ArrayList<>();
  private long revision = 1;
  private long compacted;

  /** The revision of the last write. */
  public long revision() {
    return revision;
  }

  /** Every live key, in byte order. */
  public List<Entry> entries() {
    return versions.keySet().stream().flatMap(key -> at(key, revision).stream()).toList();
  }

  /** A key's present entry. */
  public Optional<Entry> entry(String key) {
    return at(key, revision);
  }

  @Override
  public CompletableFuture<Void> compact(long upTo) {
    if (upTo > revision) {
      return failedFuture(new StoreUnavailableException(notHeld(upTo)));
    }
    compacted = Math.max(compacted, upTo);
    history.headMap(compacted, true).clear();
    for (NavigableMap<Long, Change> ofKey : versions.values()) {
      Map.Entry<Long, Change> visible = ofKey.floorEntry(compacted);
      if (visible != null) {
        ofKey.headMap(visible.getKey(), visible.getValue().value() == null).clear();
      }
    }
    versions.values().removeIf(Map::isEmpty);
    return completedFuture(null);
  }

  @Override
  public CompletableFuture<Optional<Entry>> get(String key) {
    return completedFuture(entry(key));
  }

  @Override
  public CompletableFuture<Page> scan(
      String prefix, @Nullable String afterKey, int limit, long atRevision) {
    long asOf = atRevision == 0 ? revision : atRevision;
    if (!holds(asOf)) {
      return failedFuture(new StoreUnavailableException(notHeld(asOf)));
    }
    List<Entry> page = new ArrayList<>();
    var keys =
        afterKey == null ? versions.tailMap(prefix, true) : versions.tailMap(afterKey, false);
    for (String key : keys.keySet()) {
      if (!key.startsWith(prefix) || page.size() > limit) {
        break;
      }
      at(key, asOf).ifPresent(page::add);
    }
    return completedFuture(
        new Page(page.stream().limit(limit).toList(), page.size() > limit, asOf));
  }

  @Override
  public Cancellable watch(String prefix, long afterRevision, Watcher watcher) {
    Watch watch = new Watch(prefix, afterRevision, watcher);
    watches.add(watch);
    watch.catchUp();
    return watch;
  }

  @Override
  public CompletableFuture<CommitResult> commit(Transaction transaction) {
    if (!transaction.guards().stream().allMatch(this::satisfies)) {
      return completedFuture(new CommitResult.Conflict());
    }
    List<Change> changes =
        transaction.writes().stream()
            .filter(write -> write.value() != null || entry(write.key()).isPresent())
            .map(write -> new Change(write.key(), write.value(), revision + 1))
            .toList();
    if (!changes.isEmpty()) {
      history.put(++revision, changes);
      changes.forEach(
          c -> versions.computeIfAbsent(c.key(), k -> new TreeMap<>()).put(revision, c));
    }
    CommitResult committed = new CommitResult.Committed(revision);
    List.copyOf(watches).forEach(Watch::catchUp);
    return completedFuture(committed);
  }

  /** True: it stands in for etcd, and outlives the simulated nodes. */
  @Override
  public boolean highlyAvailable() {
    return true;
  }

  /** Does nothing, since the simulated nodes share it. */
  @Override
  public void close() {}

  private boolean satisfies(Transaction.Guard guard) {
    Optional<Entry> entry = entry(guard.key());
    if (guard instanceof Transaction.RevisionIs is) {
      return entry.map(Entry::revision).orElse(0L) == is.revision();
    }
    return entry.map(Entry::value).equals(Optional.of(((Transaction.ValueIs) guard).value()));
  }

  private Optional<Entry> at(String key, long asOf) {
    return Optional.ofNullable(versions.get(key))
        .map(ofKey -> ofKey.floorEntry(asOf))
        .map(Map.Entry::getValue)
        .map(c -> c.value() == null ? null : new Entry(key, c.value(), c.revision()));
  }

  private boolean holds(long wanted) {
    return compacted <= wanted && wanted <= revision;
  }

  private String notHeld(long wanted) {
    return "revision " + wanted + (wanted > revision ? " is in the future" : " is compacted");
  }

  private final class Watch implements Cancellable {
    private final String prefix;
    private final Watcher watcher;
    private long seen;
    private boolean delivering;
    private boolean over;

    Watch(String prefix, long seen, Watcher watcher) {
      this.prefix = prefix;
      this.seen = seen;
      this.watcher = watcher;
    }

    void catchUp() {
      if (delivering) {
        return; // The watcher itself has committed; the loop below will bring it that too.
      }
      delivering = true;
      try {
        while (!over && seen != revision) {
          deliverNext();
        }
      } finally {
        delivering = false;
      }
    }

    private void deliverNext() {
      if (!holds(seen)) {
        cancel();
        watcher.broken(notHeld(seen));
        return;
      }
      List<Change> changes =
          history.getOrDefault(++seen, List.of()).stream()
              .filter(change -> change.key().startsWith(prefix))
              .toList();
      if (!changes.isEmpty()) {
        watcher.changed(changes);
      }
    }

    @Override
    public void cancel() {
      over = true;
      watches.remove(this);
    }
  }
}
