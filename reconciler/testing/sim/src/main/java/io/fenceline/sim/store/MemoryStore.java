package io.fenceline.sim.store;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.PlanStateRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.PlanState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A deterministic store for one thread. Its futures are complete when returned, and watchers are
 * called before a commit returns; they may call the store. As in etcd, the first revision is 1.
 */
public final class MemoryStore implements Store {
  /** What {@code etcdctl snapshot save} keeps. */
  public record Snapshot(List<Entry> entries, long revision) {
    public static final Snapshot EMPTY = new Snapshot(List.of(), 1);
  }

  /** The changes of one revision, and the entries that they replaced. */
  private record Revision(List<Change> changes, List<Entry> replaced) {}

  private final Map<String, Entry> current = new HashMap<>();

  /** The revisions after the compacted one. */
  private final List<Revision> revisions = new ArrayList<>();

  private List<Watch> watches = List.of();
  private long compacted = 1;
  private long restoreCount;

  /** The revision of the last write. */
  public long revision() {
    return compacted + revisions.size();
  }

  /** Every live key, in byte order. */
  public List<Entry> entries() {
    return entriesAt("", revision());
  }

  /** A key's present entry. */
  public Optional<Entry> entry(String key) {
    return Optional.ofNullable(current.get(key));
  }

  /** A plan's present state, joined with its definition. */
  public PlanState planState(PlanName plan) {
    return PlanStateRecord.read(
        entry(StoreKeys.planState(plan)).orElseThrow(),
        entry(StoreKeys.definition(plan)).orElse(null));
  }

  public Snapshot snapshot() {
    return new Snapshot(entries(), revision());
  }

  /** Starts again from a snapshot, so that later revisions repeat. */
  public void restore(Snapshot snapshot) {
    current.clear();
    revisions.clear();
    snapshot.entries().forEach(entry -> current.put(entry.key(), entry));
    compacted = snapshot.revision();
    restoreCount++;
    breakWatches("the store was replaced");
  }

  /** How often it has been restored. A request that was sent before a restore is dropped. */
  long restoreCount() {
    return restoreCount;
  }

  public void breakWatches(String cause) {
    watches.forEach(watch -> watch.breakOff(cause));
  }

  @Override
  public CompletableFuture<Void> compact(long upTo) {
    if (upTo > revision()) {
      return failedFuture(new StoreUnavailableException(notHeld(upTo)));
    }
    if (upTo > compacted) {
      revisions.subList(0, (int) (upTo - compacted)).clear();
      compacted = upTo;
    }
    return completedFuture(null);
  }

  @Override
  public CompletableFuture<Optional<Entry>> get(String key) {
    return completedFuture(entry(key));
  }

  @Override
  public CompletableFuture<Page> scan(
      String prefix, @Nullable String afterKey, int limit, long atRevision) {
    long asOf = atRevision == 0 ? revision() : atRevision;
    if (!holds(asOf)) {
      return failedFuture(new StoreUnavailableException(notHeld(asOf)));
    }
    List<Entry> rest =
        entriesAt(prefix, asOf).stream()
            .filter(entry -> afterKey == null || inByteOrder(entry.key(), afterKey) > 0)
            .toList();
    return completedFuture(
        new Page(rest.stream().limit(limit).toList(), rest.size() > limit, asOf));
  }

  @Override
  public Cancellable watch(String prefix, long afterRevision, Watcher watcher) {
    Watch watch = new Watch(prefix, afterRevision, watcher);
    watches = Stream.concat(watches.stream(), Stream.of(watch)).toList();
    watch.catchUp();
    return watch;
  }

  @Override
  public CompletableFuture<CommitResult> commit(Transaction transaction) {
    for (Transaction.Guard guard : transaction.guards()) {
      if (!satisfies(guard)) {
        return completedFuture(new CommitResult.Conflict());
      }
    }
    long next = revision() + 1;
    Revision revision = new Revision(new ArrayList<>(), new ArrayList<>());
    for (Transaction.Write write : transaction.writes()) {
      CharSequence value = write.text();
      Entry old =
          value == null
              ? current.remove(write.key())
              : current.put(write.key(), new Entry(write.key(), value, next));
      if (old != null) {
        revision.replaced().add(old);
      }
      if (old != null || value != null) {
        revision.changes().add(new Change(write.key(), value, next));
      }
    }
    if (!revision.changes().isEmpty()) {
      revisions.add(revision);
    }
    CommitResult committed = new CommitResult.Committed(revision());
    watches.forEach(Watch::catchUp);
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
    Entry entry = current.get(guard.key());
    if (guard instanceof Transaction.RevisionIs is) {
      return (entry == null ? 0 : entry.revision()) == is.revision();
    }
    return entry != null && entry.value().equals(((Transaction.ValueIs) guard).value());
  }

  private List<Entry> entriesAt(String prefix, long asOf) {
    Map<String, Entry> then = new HashMap<>(current);
    for (long undone = revision(); undone > asOf; undone--) {
      revisionAt(undone).changes().forEach(change -> then.remove(change.key()));
      revisionAt(undone).replaced().forEach(entry -> then.put(entry.key(), entry));
    }
    return then.values().stream()
        .filter(entry -> entry.key().startsWith(prefix))
        .sorted((one, other) -> inByteOrder(one.key(), other.key()))
        .toList();
  }

  /** UTF-8 sorts as code points do, and Java's strings do not. */
  private static int inByteOrder(String one, String other) {
    for (int i = 0; i < Math.min(one.length(), other.length()); i++) {
      if (one.charAt(i) != other.charAt(i)) {
        return Integer.compare(one.codePointAt(i), other.codePointAt(i));
      }
    }
    return Integer.compare(one.length(), other.length());
  }

  private Revision revisionAt(long revision) {
    return revisions.get((int) (revision - compacted - 1));
  }

  private boolean holds(long wanted) {
    return compacted <= wanted && wanted <= revision();
  }

  private String notHeld(long wanted) {
    return "revision " + wanted + (wanted > revision() ? " is in the future" : " is compacted");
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
        while (!over && seen != revision()) {
          deliverNext();
        }
      } finally {
        delivering = false;
      }
    }

    private void deliverNext() {
      if (!holds(seen)) {
        breakOff(notHeld(seen));
        return;
      }
      List<Change> changes = new ArrayList<>(revisionAt(++seen).changes());
      changes.removeIf(change -> !change.key().startsWith(prefix));
      if (!changes.isEmpty()) {
        watcher.changed(changes);
      }
    }

    void breakOff(String cause) {
      cancel();
      watcher.broken(cause);
    }

    @Override
    public void cancel() {
      over = true;
      watches = watches.stream().filter(watch -> !watch.equals(this)).toList();
    }
  }
}
