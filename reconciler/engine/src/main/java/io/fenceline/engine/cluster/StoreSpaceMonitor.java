package io.fenceline.engine.cluster;

import io.fenceline.engine.api.ClusterStatus.StoreSpace;
import io.fenceline.engine.api.HousekeepingConfig;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Finds out that etcd is filling up, days before it refuses writes. It has no timer: a heartbeat
 * starts each check, and does not wait for it.
 */
public final class StoreSpaceMonitor {
  /** About a day of three nodes' heartbeats, and a small part of etcd's default quota. */
  private static final long MAX_REVISIONS = 500_000;

  private final Store store;
  private final Duration interval;
  private final long maxRevisions;
  private CompletableFuture<?> check = CompletableFuture.completedFuture(null);
  private @Nullable Duration checkBegan;
  private volatile @Nullable StoreSpace space;

  public StoreSpaceMonitor(Store store, HousekeepingConfig housekeeping) {
    this(
        store,
        housekeeping.interval(),
        Math.max(MAX_REVISIONS, Math.min(housekeeping.keepRevisions(), Integer.MAX_VALUE) * 2));
  }

  /**
   * @param maxRevisions how many revisions etcd may hold before it counts as not being compacted
   */
  public StoreSpaceMonitor(Store store, Duration interval, long maxRevisions) {
    this.store = store;
    this.interval = interval;
    this.maxRevisions = maxRevisions;
  }

  /** The last check's result; null if there is none. Any thread may ask. */
  public @Nullable StoreSpace space() {
    return space;
  }

  /** Starts a check if one is due. {@code revision} is the store's latest, as far as is known. */
  public void poll(Duration now, long revision) {
    if (!check.isDone() || (checkBegan != null && now.minus(checkBegan).compareTo(interval) < 0)) {
      return;
    }
    checkBegan = now;
    check =
        store
            .layout()
            .thenCompose(
                layout ->
                    layout.isEmpty()
                        ? CompletableFuture.completedFuture(null)
                        : stillHolds(revision - maxRevisions)
                            .thenAccept(uncompacted -> space = judge(layout.get(), uncompacted)));
  }

  /** A read of the past needs no more than the permission to read, on every version of etcd. */
  private CompletableFuture<Boolean> stillHolds(long revision) {
    return revision <= 0
        ? CompletableFuture.completedFuture(false)
        : store.scan("", null, 1, revision).handle((page, error) -> error == null);
  }

  private StoreSpace judge(StoreLayout layout, boolean uncompacted) {
    StoreLayout.Status fullest =
        layout.endpoints().stream()
            .map(StoreLayout.Endpoint::status)
            .filter(Objects::nonNull)
            .max(Comparator.comparingDouble(StoreLayout.Status::quotaRatio))
            .orElse(null);
    List<Finding> attention = new ArrayList<>();
    if (fullest != null && fullest.fillsUp()) {
      attention.add(
          new Finding(
              Finding.Code.STORE_FILLING,
              null,
              "etcd has used %d %% of its space quota. At 100 %% it refuses writes, and nothing can fail over"
                  .formatted(Math.round(fullest.quotaRatio() * 100)),
              Remedy.manual(
                  "as etcd's root, "
                      + StoreLayout.FREE_SPACE
                      + "; or raise --quota-backend-bytes")));
    }
    if (uncompacted) {
      attention.add(
          new Finding(
              Finding.Code.STORE_UNCOMPACTED,
              null,
              "etcd holds more than %d old revisions, and will fill up unless it is compacted"
                  .formatted(maxRevisions),
              Remedy.manual(
                  "restart etcd's members one at a time, with " + StoreLayout.AUTO_COMPACTION)));
    }
    return new StoreSpace(fullest == null ? null : fullest.quotaRatio(), List.copyOf(attention));
  }
}
