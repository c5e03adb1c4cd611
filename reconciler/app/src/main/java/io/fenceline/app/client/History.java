package io.fenceline.app.client;

import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Tick;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Reads a plan's history through the API's pages. Results are oldest first. */
final class History {
  private static final int MAX_PAGE = 500;
  private static final int FOLLOWING_PAGE = 16;

  private final ApiClient api;
  private final String path;

  History(ApiClient api, String plan) {
    this.api = api;
    this.path = ApiClient.plan(plan) + "/history";
  }

  /** The last commit's entries. Only a node that reaches the store can give them. */
  Answer latest() {
    return api.get(path + "?limit=1").orFail();
  }

  /** The filter is more query parameters, each starting with an ampersand. */
  List<HistoryEntry> newest(int limit, String filter) {
    return read(limit, "?limit=" + Math.min(limit, MAX_PAGE) + filter);
  }

  List<HistoryEntry> after(Tick tick) {
    return read(Integer.MAX_VALUE, "?limit=" + FOLLOWING_PAGE + "&after=" + tick);
  }

  private List<HistoryEntry> read(int limit, String query) {
    List<HistoryEntry> entries = new ArrayList<>();
    Optional<String> before = Optional.empty();
    do {
      String from = before.map(next -> "&before=" + next).orElse("");
      Answer page = api.get(path + query + from).orFail();
      page.list("items", HistoryEntry.class).stream()
          .limit(limit - entries.size())
          .forEach(entries::add);
      before = page.next();
    } while (before.isPresent() && entries.size() < limit);
    Collections.reverse(entries);
    return entries;
  }
}
