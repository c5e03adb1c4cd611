package io.fenceline.api;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads a plan's history through the API's pages. Entries are returned oldest first. */
public final class HistoryClient {
  private static final int MAX_PAGE_SIZE = 500;
  private static final int FOLLOW_PAGE_SIZE = 16;

  private final ApiClient api;
  private final ApiPath path;

  public HistoryClient(ApiClient api, PlanName plan) {
    this.api = api;
    this.path = ApiPath.of(plan).slash("history");
  }

  /** The page with the newest tick's entries. Only a node that reaches the store can give it. */
  public ApiResponse latest() {
    return api.get(path.with("limit", 1)).orFail();
  }

  /** The newest entries: of one operation, or with null of all. */
  public List<HistoryEntry> newest(int limit, @Nullable OperationId operation) {
    return read(
        limit, path.with("limit", Math.min(limit, MAX_PAGE_SIZE)).with("operation", operation));
  }

  public List<HistoryEntry> after(Tick tick) {
    return read(Integer.MAX_VALUE, path.with("limit", FOLLOW_PAGE_SIZE).with("after", tick));
  }

  private List<HistoryEntry> read(int limit, ApiPath query) {
    List<HistoryEntry> entries = new ArrayList<>();
    Optional<String> before = Optional.empty();
    do {

      ApiResponse page = api.get(query.with("before", before.orElse(null))).orFail();
      page.list("items", HistoryEntry.class).stream()
          .limit(limit - entries.size())
          .forEach(entries::add);
      before = page.nextCursor();
    } while (before.isPresent() && entries.size() < limit);
    Collections.reverse(entries);
    return entries;
  }
}
