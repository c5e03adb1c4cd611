package io.fenceline.engine.mirror;

import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.UnreadableRecordException;
import io.fenceline.engine.support.Loop;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a mirror up to date: a scan, then a watch, and after any doubt a scan again. */
public final class Feed {
  private static final Logger LOG = LoggerFactory.getLogger(Feed.class);
  private static final int PAGE = 128;

  /** Revisions repeat after a restore, so the value tells versions apart too. */
  private record Version(long revision, int valueHash) {}

  private final Store store;
  private final Loop loop;
  private final Mirror mirror;
  private final Consumer<Update> onUpdate;
  private final Consumer<String> onUnreadable;
  private final Map<String, Version> versions = new HashMap<>();
  private @Nullable Cancellable watch;
  private long round;
  private boolean troubled;

  public Feed(
      Store store,
      Loop loop,
      Mirror mirror,
      Consumer<Update> onUpdate,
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
    scan(round, new ArrayList<>(), 0);
  }

  /**
   * Reloads unless a revision that is known to exist arrives in time: a watch can stall in silence.
   */
  public void expect(long revision) {
    long asked = round;
    if (watch != null) {
      loop.after(
          Store.DEADLINE,
          () -> {
            if (round == asked && mirror.revision() < revision) {
              LOG.warn("the watch has stalled; reading the store again");
              reload();
            }
          });
    }
  }

  public void stop() {
    round++;
    if (watch != null) {
      watch.cancel();
      watch = null;
    }
  }

  private void scan(long mine, List<Store.Entry> entries, long revision) {
    String after = entries.isEmpty() ? null : entries.get(entries.size() - 1).key();
    loop.when(
        store.scan(Keys.LIVE, after, PAGE, revision),
        page -> {
          if (round != mine) {
            return;
          }
          entries.addAll(page.entries());
          if (page.more()) {
            scan(mine, entries, page.revision());
          } else {
            follow(mine, entries, page.revision());
          }
        },
        cause -> lost(mine, cause));
  }

  private void follow(long mine, List<Store.Entry> entries, long revision) {
    if (troubled) {
      LOG.info("following the store again");
    }
    troubled = false;
    watch =
        store.watch(
            Keys.LIVE,
            revision,
            new Store.Watcher() {
              @Override
              public void changed(List<Store.Change> changes) {
                loop.run(
                    () -> {
                      if (round == mine) {
                        apply(changes, changes.get(changes.size() - 1).revision());
                      }
                    });
              }

              @Override
              public void broken(String cause) {
                loop.run(() -> lost(mine, cause));
              }
            });
    mirror.scanned(new Mirror.Scan(revision, loop.now()));
    apply(differences(entries, revision), revision);
  }

  private List<Store.Change> differences(List<Store.Entry> entries, long revision) {
    Set<String> gone = new TreeSet<>(versions.keySet());
    List<Store.Change> changes = new ArrayList<>();
    for (Store.Entry entry : entries) {
      gone.remove(entry.key());
      if (!new Version(entry.revision(), entry.value().hashCode())
          .equals(versions.get(entry.key()))) {
        changes.add(new Store.Change(entry.key(), entry.value(), entry.revision()));
      }
    }
    gone.forEach(key -> changes.add(new Store.Change(key, null, revision)));
    return changes;
  }

  private void apply(List<Store.Change> changes, long upTo) {
    for (Store.Change change : changes) {
      String value = change.value();
      versions.compute(
          change.key(),
          (key, old) -> value == null ? null : new Version(change.revision(), value.hashCode()));
    }
    try {
      onUpdate.accept(mirror.apply(changes, upTo, loop.now()));
    } catch (UnreadableRecordException e) {
      onUnreadable.accept(String.valueOf(e.getMessage()));
    }
  }

  private void lost(long mine, String cause) {
    if (round != mine) {
      return;
    }
    if (!troubled) {
      LOG.warn("cannot follow the store: {}", cause);
    }
    troubled = true;
    stop();
    long waiting = round;
    loop.retry(
        () -> {
          if (round == waiting) {
            reload();
          }
        });
  }
}
