package io.fenceline.cli.action;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiPath;
import io.fenceline.api.ApiResponse;
import io.fenceline.api.Freshness;
import io.fenceline.api.HistoryClient;
import io.fenceline.api.LeaseClient;
import io.fenceline.cli.view.ClusterView;
import io.fenceline.cli.view.DisplayText;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.PlanView;
import io.fenceline.cli.view.Screen;
import io.fenceline.core.status.Lease;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.support.UserException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Runs {@code fenceline status}, {@code history} and {@code lease}. */
public record StatusActions(ApiClient api, Screen screen) {
  private static final int PAGE_SIZE = 500;

  /** Shows the nodes and the selected plans. With a null selector, having no plans is no error. */
  public Exit overview(@Nullable Selector selector) {
    ApiResponse cluster = api.get(ApiPath.STATUS).orFail();
    ObjectNode document = (ObjectNode) cluster.body().deepCopy();
    ArrayNode items = document.putArray("items");
    List<PlanStatus> plans = new ArrayList<>();
    List<ApiResponse> pages = pages(api, selector);
    for (ApiResponse page : pages) {
      plans.addAll(page.list("items", PlanStatus.class));
      page.body().path("items").forEach(items::add);
    }
    screen.document(document);
    ApiResponse last = pages.get(pages.size() - 1);
    ClusterStatus status = cluster.as(ClusterStatus.class);
    Exit exit = warnIfStale(last, status);
    ClusterView.show(screen, status, plans, last.isStale());
    return exit;
  }

  /** The selected plans, from a node that reaches the store. */
  static List<PlanStatus> freshStatuses(ApiClient api, @Nullable Selector selector) {
    List<PlanStatus> plans = new ArrayList<>();
    for (ApiResponse page : pages(api, selector)) {
      if (page.isStale()) {
        throw new UserException("no node can reach the store; see: fenceline status");
      }
      plans.addAll(page.list("items", PlanStatus.class));
    }
    return plans;
  }

  /** The list of plans; at least one page. A selector, if there is one, must match some. */
  private static List<ApiResponse> pages(ApiClient api, @Nullable Selector selector) {
    ApiPath path = ApiPath.PLANS.with("limit", PAGE_SIZE).with("selector", selector);
    List<ApiResponse> pages = new ArrayList<>();
    Optional<String> cursor = Optional.empty();
    do {
      ApiResponse page = api.get(path.with("cursor", cursor.orElse(null))).orFail();
      if (selector != null && !page.isStale() && page.body().has("no_match")) {
        throw new UserException(page.body().path("no_match").asString());
      }
      pages.add(page);
      cursor = page.nextCursor();
    } while (cursor.isPresent());
    return pages;
  }

  public Exit status(PlanName plan) {
    ApiResponse response = api.get(ApiPath.of(plan)).orFail();
    screen.document(response.body());
    ClusterStatus cluster = api.get(ApiPath.STATUS).orFail().as(ClusterStatus.class);
    Exit exit = warnIfStale(response, cluster);
    PlanView.show(screen, response.as(PlanStatus.class), response.isStale());
    screen.findings("The store", cluster.storeAttention());
    // Someone who has just pushed checks the plan's status. If the commit was refused and nothing
    // said so here, they would think that it had been applied.
    ClusterStatus.SourceStatus source = cluster.source();
    if (!source.errors().isEmpty()) {
      screen.line("");
      ClusterView.showSourceErrors(screen, source);
    }
    return exit;
  }

  /** The newest entries, with the latest at the bottom, next to the prompt. */
  public Exit history(PlanName plan, int limit, @Nullable OperationId operation, boolean evidence) {

    List<HistoryEntry> entries = new HistoryClient(api, plan).newest(limit, operation);
    screen.document(Map.of("items", entries));
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("TIME", "GEN", "EVENT", "WHO", "WHAT"));
    for (HistoryEntry entry : entries) {
      rows.add(
          List.of(
              DisplayText.timestamp(entry.at()),
              entry.generation().toString(),
              entry.event().name(),
              entry.who(),
              entry.message() + reason(entry, entries)));
      if (evidence) {
        entry.evidence().forEach(line -> rows.add(List.of("", "", "", "", "  " + line)));
      }
    }
    screen.table(rows);
    return Exit.DONE;
  }

  /** Asks until a node knows, for at most the given time. */
  public Exit lease(PlanName plan, SiteName site, Duration wait) {
    ApiResponse response = new LeaseClient(api, plan, site).askUntilKnown(wait).answer();
    screen.document(response.body());
    Lease lease = response.as(Lease.class);
    if (!lease.known()) {
      screen.line("unknown: " + lease.detail());
      return Exit.COULD_NOT_RUN;
    }
    screen.line(
        "%s at generation %s: %s"
            .formatted(
                lease.active() ? "active" : "not active", lease.generation(), lease.detail()));
    return lease.active() ? Exit.DONE : Exit.NO;
  }

  /** Every entry of an operation carries its reason, so only the first one shows it. */
  private static String reason(HistoryEntry entry, List<HistoryEntry> all) {
    boolean repeated =
        all.stream()
            .takeWhile(earlier -> !earlier.equals(entry))
            .anyMatch(
                earlier ->
                    Objects.equals(earlier.operation(), entry.operation())
                        && earlier.why().equals(entry.why()));
    return entry.why().isEmpty() || repeated ? "" : " (" + entry.why() + ")";
  }

  private Exit warnIfStale(ApiResponse response, ClusterStatus cluster) {
    if (!response.isStale()) {
      return Exit.DONE;
    }
    Freshness freshness = response.as(Freshness.class);
    NodeName node = freshness.answeredBy();
    screen.line(
        node.equals(cluster.node()) && !cluster.upgradeWaitsFor().isEmpty()
            ? "UPGRADE NOT FINISHED: node %s waits for older nodes to stop, so this may be out of date."
                .formatted(node)
            : "STALE: node %s cannot reach the store. This is what it knew %d s ago."
                .formatted(node, Math.round(freshness.viewAge().toMillis() / 1000.0)));

    if (freshness.storeTrouble() != null) {
      screen.line("  " + freshness.storeTrouble());
    }
    return Exit.COULD_NOT_RUN;
  }
}
