package io.fenceline.api;

import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Reads a plan's history through the API's pages. Results are oldest first. */
public final class HistoryClient {
  private static final int MAX_PAGE_SIZE = 500;
  private static final int FOLLOW_PAGE_SIZE = 16;

  private final ApiClient api;
  private final String path;

  public HistoryClient(ApiClient api, String plan) {
    this.api = api;
    this.path = ApiClient.planPath(plan) + "/history";
  }

  /** The last commit's entries. Only a node that reaches the store can give them. */
  public ApiResponse latest() {
    return api.get(path + "?limit=1").orFail();
  }

  /** The filter is more query parameters, each starting with an ampersand. */
  public List<HistoryEntry> newest(int limit, String filter) {
    return read(limit, "?limit=" + Math.min(limit, MAX_PAGE_SIZE) + filter);
  }

  public List<HistoryEntry> after(Tick tick) {
    return read(Integer.MAX_VALUE, "?limit=" + FOLLOW_PAGE_SIZE + "&after=" + tick);
  }

  private List<HistoryEntry> read(int limit, String query) {
    List<HistoryEntry> entries = new ArrayList<>();
    Optional<String> before = Optional.empty();
    do {
      String from = before.map(next -> "&before=" + next).orElse("");
      ApiResponse page = api.get(path + query + from).orFail();
      page.list("items", HistoryEntry.class).stream()
          .limit(limit - entries.size())
          .forEach(entries::add);
      before = page.nextCursor();
    } while (before.isPresent() && entries.size() < limit);
    Collections.reverse(entries);
    return entries;
  }
}
