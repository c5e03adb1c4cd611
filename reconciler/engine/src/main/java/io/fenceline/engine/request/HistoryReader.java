package io.fenceline.engine.request;

import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.HistoryRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads a plan's history, which no node mirrors. */
public final class HistoryReader {
  private HistoryReader() {}

  public static CompletableFuture<NodeApi.HistoryPage> read(
      Store store, PlanName plan, @Nullable Tick before, int ticks) {
    return store
        .scan(
            StoreKeys.history(plan),
            before == null ? null : StoreKeys.history(plan, before),
            ticks,
            0)
        .thenApply(
            page -> {
              List<HistoryEntry> items = new ArrayList<>();
              for (Store.Entry entry : page.entries()) {
                List<HistoryEntry> ofTick =
                    new ArrayList<>(
                        RecordCodec.decode(entry, HistoryRecord.class).value().entries());
                Collections.reverse(ofTick);
                items.addAll(ofTick);
              }
              return new NodeApi.HistoryPage(
                  items, page.more() ? items.get(items.size() - 1).tick() : null);
            });
  }
}
