package io.fenceline.server.http;

import com.google.common.collect.Maps;
import io.fenceline.api.Freshness;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.store.Json;
import io.fenceline.model.access.Token;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import io.fenceline.server.console.ConsoleFile;
import io.fenceline.server.console.Grade;
import io.fenceline.server.console.Overview;
import io.fenceline.server.console.OverviewFilter;
import io.fenceline.server.console.PlanSummary;
import io.fenceline.server.console.PlanSummaryCache;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/** Serves the web console's files, and the two API calls that only the console uses. */
final class ConsoleRoutes {
  private static final int DEFAULT_PAGE_SIZE = 50;
  private static final int MAX_PAGE_SIZE = 200;
  private static final int MAX_SEARCH_CHARS = 200;

  private final NodeApi node;
  private final PlanSummaryCache summaries;

  ConsoleRoutes(NodeApi node) {
    this.node = node;
    this.summaries = new PlanSummaryCache(node, System::nanoTime);
  }

  void addTo(Router router) {
    router.getWithoutToken("/", context -> send(context, ConsoleFile.PAGE));
    router.getWithoutToken("/console/{file}", context -> send(context, context.pathParam("file")));
    router.getFiltered("/api/v1/whoami", ConsoleRoutes::whoami);
    router.getFiltered("/api/v1/overview", this::overview);
  }

  private static void send(Context context, String name) {
    ConsoleFile file =
        ConsoleFile.named(name)
            .orElseThrow(
                () ->
                    new ProblemException(
                        HttpStatus.NOT_FOUND, "there is no such file; the console is at /"));
    ConsoleFile.HEADERS.forEach(context::header);
    context.contentType(file.mediaType()).result(file.text());
  }

  private static void whoami(Context context, Token token) {
    UrlParameters.of(context);
    context.json(
        Json.MAPPER
            .createObjectNode()
            .put("name", token.name())
            .put("role", token.role().toString())
            .put("plans", token.plans().toString()));
  }

  private void overview(Context context, Token token) {
    UrlParameters url =
        UrlParameters.of(
            context,
            "search",
            "grade",
            "code",
            "site",
            "owner",
            "device",
            "can_fail_over",
            "unreachable",
            "standby",
            "offset",
            "limit");
    OverviewFilter filter = filter(url);
    int offset = url.number("offset", 0, Integer.MAX_VALUE).orElse(0L).intValue();
    int limit = url.limit(DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE);
    ClusterStatus cluster = StatusRoutes.requireLoaded(node);
    PlanSummaryCache.Snapshot snapshot = summaries.recent();
    List<PlanSummary> covered =
        snapshot.plans().stream().filter(each -> token.covers(each.plan())).toList();
    ObjectNode answer =
        Json.MAPPER.valueToTree(Overview.of(covered, cluster, filter, offset, limit));
    answer.put("counted_seconds_ago", BigDecimal.valueOf(snapshot.age().toMillis(), 3));
    context.json(Freshness.of(cluster).addTo(answer));
  }

  private static OverviewFilter filter(UrlParameters url) {
    String search = url.text("search").orElse("");
    if (search.length() > MAX_SEARCH_CHARS) {
      throw UrlParameters.invalid("search", "must be at most " + MAX_SEARCH_CHARS + " characters");
    }
    return new OverviewFilter(
        List.of(search.toLowerCase(Locale.ROOT).split("\\s+", -1)),
        enumValues(url, "grade", Grade.values()),
        enumValues(url, "code", Finding.Code.values()),
        url.name("site", SiteName::new),
        url.name("owner", SiteName::new),
        url.name("device", String::valueOf),
        url.text("can_fail_over").map(ConsoleRoutes::canFailOver).orElse(null),
        url.name("unreachable", SiteName::new),
        url.name("standby", SiteName::new));
  }

  private static boolean canFailOver(String text) {
    if (!text.equals("true") && !text.equals("false")) {
      throw UrlParameters.invalid("can_fail_over", "must be true or false");
    }
    return text.equals("true");
  }

  private static <E extends Enum<E>> Set<E> enumValues(
      UrlParameters url, String parameter, E[] all) {
    Map<String, E> byName = Maps.uniqueIndex(List.of(all), Enum::name);
    List<String> names =
        url.text(parameter).map(text -> List.of(text.split(",", -1))).orElse(List.of());
    if (!byName.keySet().containsAll(names)) {
      throw UrlParameters.invalid(parameter, "must be one or more of " + List.of(all));
    }
    return Set.copyOf(Maps.filterKeys(byName, names::contains).values());
  }
}
