package io.fenceline.engine.front;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Tick;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.HistoryRecord;
import io.fenceline.engine.records.Keys;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads a plan's history, which no node mirrors. */
public final class Histories {
  private Histories() {}

  public static CompletableFuture<NodeApi.HistoryPage> read(
      Store store, PlanName plan, @Nullable Tick before, int ticks) {
    return store
        .scan(Keys.history(plan), before == null ? null : Keys.history(plan, before), ticks, 0)
        .thenApply(
            page -> {
              List<HistoryEntry> items = new ArrayList<>();
              for (Store.Entry entry : page.entries()) {
                List<HistoryEntry> ofTick =
                    new ArrayList<>(Codec.decode(entry, HistoryRecord.class).value().entries());
                Collections.reverse(ofTick);
                items.addAll(ofTick);
              }
              return new NodeApi.HistoryPage(
                  items, page.more() ? items.get(items.size() - 1).tick() : null);
            });
  }
}
