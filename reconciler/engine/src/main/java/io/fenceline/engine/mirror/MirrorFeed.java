package io.fenceline.engine.mirror;

import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a {@link Mirror} up to date. It scans the store, and then watches it from that revision. If
 * the watch breaks or stalls, it scans again and applies the differences.
 */
public final class MirrorFeed {
  private static final Logger LOG = LoggerFactory.getLogger(MirrorFeed.class);
  private static final int PAGE_SIZE = 256;
  private static final Duration MAX_WATCH_LAG = Duration.ofSeconds(20);

  /**
   * Identifies a version of a key. The revision is not enough, since revisions repeat after etcd is
   * restored from a snapshot.
   */
  private record Version(long revision, int valueHash) {}

  private final Store store;
  private final Loop loop;
  private final Mirror mirror;
  private final Consumer<MirrorUpdate> onUpdate;
  private final Consumer<String> onUnreadable;
  private final Map<String, Version> versions = new HashMap<>();
  private @Nullable Cancellable watch;
  private long attempt;
  private Duration keptUpAt = Duration.ZERO;
  private boolean failing;

  public MirrorFeed(
      Store store,
      Loop loop,
      Mirror mirror,
      Consumer<MirrorUpdate> onUpdate,
      Consumer<String> onUnreadable) {
    this.store = store;
    this.loop = loop;
    this.mirror = mirror;
    this.onUpdate = onUpdate;
    this.onUnreadable = onUnreadable;
  }

  /** Reads everything again. */
  public void reload() {
    stop();
    scan(attempt, new Rescan(), null, 0);
  }

  /**
   * Tells the feed that a revision exists, because this node has just committed it. A watch can
   * stall without an error, so the feed scans again if nothing at all arrives in time. A watch that
   * is only lagging gets longer to catch up, since a scan would put it further behind.
   */
  public void expectRevision(long revision) {
    long asked = attempt;
    long had = mirror.revision();
    if (watch != null) {
      loop.after(
          Store.DEADLINE,
          () -> {
            if (attempt == asked) {
              reloadIfStalled(had, revision);
            }
          });
    }
  }

  private void reloadIfStalled(long had, long expected) {
    if (mirror.revision() >= expected) {
      keptUpAt = loop.now();
    } else if (mirror.revision() == had || loop.since(keptUpAt).compareTo(MAX_WATCH_LAG) > 0) {
      LOG.warn("the watch has stalled; reading the store again");
      reload();
    }
  }

  public void stop() {
    attempt++;
    if (watch != null) {
      watch.cancel();
      watch = null;
    }
  }

  private void scan(long thisAttempt, Rescan found, @Nullable String after, long revision) {
    loop.when(
        store.scan(StoreKeys.LIVE, after, PAGE_SIZE, revision),
        page -> {
          if (attempt != thisAttempt) {
            return;
          }
          page.entries().forEach(found::add);
          if (page.more()) {
            scan(thisAttempt, found, page.lastKey(), page.revision());
          } else {
            startWatch(thisAttempt, found.changes(page.revision()), page.revision());
          }
        },
        cause -> failed(thisAttempt, cause));
  }

  private void startWatch(long thisAttempt, List<Store.Change> missed, long revision) {
    if (failing) {
      LOG.info("following the store again");
    }
    failing = false;
    watch =
        store.watch(
            StoreKeys.LIVE,
            revision,
            new Store.Watcher() {
              @Override
              public void changed(List<Store.Change> changes) {
                loop.run(
                    () -> {
                      // Applying a batch twice would take each state back to an older tick. That
                      // restarts its timers, and a failover would then underrate its loss window.
                      long upTo = changes.get(changes.size() - 1).revision();
                      if (attempt == thisAttempt && upTo > mirror.revision()) {
                        apply(changes, upTo);
                      }
                    });
              }

              @Override
              public void broken(String cause) {
                loop.run(() -> failed(thisAttempt, cause));
              }
            });
    mirror.scanned(new Mirror.Scan(revision, loop.now()));
    apply(missed, revision);
    keptUpAt = loop.now();
  }

  private void apply(List<Store.Change> changes, long upTo) {
    for (Store.Change change : changes) {
      CharSequence text = change.text();
      versions.compute(
          change.key(),
          (key, old) -> text == null ? null : new Version(change.revision(), text.hashCode()));
    }
    try {
      onUpdate.accept(mirror.apply(changes, upTo, loop.now()));
    } catch (UnreadableRecordException e) {
      onUnreadable.accept(String.valueOf(e.getMessage()));
    }
  }

  private void failed(long thisAttempt, String cause) {
    if (attempt != thisAttempt) {
      return;
    }
    if (!failing) {
      LOG.warn("cannot follow the store: {}", cause);
    }
    failing = true;
    if (watch != null && loop.since(mirror.lastScan().at()).compareTo(Store.DEADLINE) > 0) {
      // The watch had been working, so an etcd election probably broke it. Scan again without a
      // pause, as a failover may be waiting for this node.
      reload();
      return;
    }
    stop();
    long waiting = attempt;
    loop.retry(
        () -> {
          if (attempt == waiting) {
            reload();
          }
        });
  }

  /**
   * Collects the differences between a scan and the mirror. It keeps nothing else, since a second
   * copy of a large store may not fit in memory.
   */
  private final class Rescan {
    private final Set<String> gone = new HashSet<>(versions.keySet());
    private final List<Store.Change> changes = new ArrayList<>();

    void add(Store.Entry entry) {
      gone.remove(entry.key());
      if (!new Version(entry.revision(), entry.text().hashCode())
          .equals(versions.get(entry.key()))) {
        changes.add(new Store.Change(entry.key(), entry.text(), entry.revision()));
      }
    }

    List<Store.Change> changes(long revision) {
      gone.stream().sorted().forEach(key -> changes.add(new Store.Change(key, null, revision)));
      return changes;
    }
  }
}
