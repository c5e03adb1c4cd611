package io.fenceline.server.http;

import io.fenceline.engine.api.NodeApi;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Tick;
import io.javalin.http.Context;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Serves a plan's history, newest first. The cursor is a tick, so the entries that share a tick are
 * never split between two pages.
 */
record HistoryRoute(NodeApi node, Router router) {
  private static final int DEFAULT_PAGE_SIZE = 50;
  private static final int MAX_PAGE_SIZE = 500;
  private static final long MAX_TICK = 999_999_999_999_999_999L;

  private record Filter(int limit, Tick after, @Nullable OperationId operation) {}

  void add() {
    router.get(Router.PLAN + "/history", this::history);
  }

  private void history(Context context) {
    UrlParameters url = UrlParameters.of(context, "before", "after", "limit", "operation");
    PlanName plan = url.pathPlan();
    Tick before = url.number("before", 0, MAX_TICK).map(Tick::new).orElse(null);
    Filter filter =
        new Filter(
            url.limit(DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE),
            new Tick(url.number("after", 0, MAX_TICK).orElse(-1L)),
            url.name("operation", OperationId::new));
    StatusRoutes.requireLoaded(node);
    router.respondAsync(
        context,
        () -> node.history(plan, before, filter.limit()),
        page -> {
          if (page.items().isEmpty() && before == null && node.status(plan).isEmpty()) {
            throw ProblemException.noSuchPlan(plan);
          }
          context.json(select(page, filter));
        });
  }

  private static NodeApi.HistoryPage select(NodeApi.HistoryPage page, Filter filter) {
    Map<Tick, List<HistoryEntry>> byTick = new LinkedHashMap<>();
    for (HistoryEntry entry : page.items()) {
      List<HistoryEntry> entries = byTick.computeIfAbsent(entry.tick(), tick -> new ArrayList<>());
      if (filter.operation() == null || filter.operation().equals(entry.operation())) {
        entries.add(entry);
      }
    }
    List<HistoryEntry> items = new ArrayList<>();
    Tick last = null;
    for (Map.Entry<Tick, List<HistoryEntry>> tick : byTick.entrySet()) {
      if (filter.after().isAtLeast(tick.getKey())) {
        return new NodeApi.HistoryPage(items, null);
      }
      if (!items.isEmpty() && items.size() + tick.getValue().size() > filter.limit()) {
        return new NodeApi.HistoryPage(items, last);
      }
      items.addAll(tick.getValue());
      last = tick.getKey();
    }
    return new NodeApi.HistoryPage(items, page.next());
  }
}
