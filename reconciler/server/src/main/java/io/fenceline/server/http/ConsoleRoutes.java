package io.fenceline.server.http;

import static java.util.stream.Collectors.toUnmodifiableSet;

import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.store.Json;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import io.fenceline.server.auth.Token;
import io.fenceline.server.console.ConsoleFile;
import io.fenceline.server.console.Grade;
import io.fenceline.server.console.Overview;
import io.fenceline.server.console.OverviewFilter;
import io.fenceline.server.console.PlanSummary;
import io.fenceline.server.console.PlanSummaryCache;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/** The console's files, and the two questions that it needs beyond those of the command line. */
final class ConsoleRoutes {
  private static final long DEFAULT_PAGE_SIZE = 50;
  private static final long MAX_PAGE_SIZE = 200;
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
    QueryParameters.of(context);
    context.json(
        Json.MAPPER
            .createObjectNode()
            .put("name", token.name())
            .put("role", token.role().toString())
            .put("plans", token.plans().toString()));
  }

  private void overview(Context context, Token token) {
    QueryParameters query =
        QueryParameters.of(
            context, "search", "grade", "code", "site", "owner", "device", "offset", "limit");
    OverviewFilter filter = filter(query);
    int offset = query.number("offset", 0, Integer.MAX_VALUE).orElse(0L).intValue();
    int limit = query.number("limit", 1, MAX_PAGE_SIZE).orElse(DEFAULT_PAGE_SIZE).intValue();
    ClusterStatus cluster = StatusRoutes.requireLoaded(node);
    PlanSummaryCache.Snapshot snapshot = summaries.recent();
    List<PlanSummary> covered =
        snapshot.plans().stream().filter(each -> token.covers(each.plan())).toList();
    ObjectNode answer = Json.MAPPER.valueToTree(Overview.of(covered, filter, offset, limit));
    answer.put("counted_seconds_ago", BigDecimal.valueOf(snapshot.age().toMillis(), 3));
    context.json(StatusRoutes.withFreshness(answer, cluster));
  }

  private static OverviewFilter filter(QueryParameters query) {
    String search = query.text("search").orElse("");
    if (search.length() > MAX_SEARCH_CHARS) {
      throw QueryParameters.invalid(
          "search", "must be at most " + MAX_SEARCH_CHARS + " characters");
    }
    return new OverviewFilter(
        List.of(search.toLowerCase(Locale.ROOT).split("\\s+", -1)),
        enumValues(query, "grade", Grade.values()),
        enumValues(query, "code", Finding.Code.values()),
        query.name("site").map(SiteName::new).orElse(null),
        query.name("owner").map(SiteName::new).orElse(null),
        query.name("device").orElse(null));
  }

  private static <E extends Enum<E>> Set<E> enumValues(
      QueryParameters query, String parameter, E[] all) {
    return query.text(parameter).stream()
        .flatMap(text -> Arrays.stream(text.split(",", -1)))
        .map(
            name ->
                Arrays.stream(all)
                    .filter(constant -> constant.name().equals(name))
                    .findFirst()
                    .orElseThrow(
                        () ->
                            QueryParameters.invalid(
                                parameter, "must be one or more of " + List.of(all))))
        .collect(toUnmodifiableSet());
  }
}
