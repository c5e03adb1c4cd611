package io.fenceline.app.http;

import static java.util.stream.Collectors.toUnmodifiableSet;

import io.fenceline.app.console.ConsoleFile;
import io.fenceline.app.console.Digest;
import io.fenceline.app.console.Digests;
import io.fenceline.app.console.Filter;
import io.fenceline.app.console.Grade;
import io.fenceline.app.console.Overview;
import io.fenceline.app.tokens.Token;
import io.fenceline.core.command.Finding;
import io.fenceline.core.plan.SiteName;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.records.Json;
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
  private static final long DEFAULT_PAGE = 50;
  private static final long MAX_PAGE = 200;
  private static final int MAX_SEARCH = 200;

  private final NodeApi node;
  private final Digests digests;

  ConsoleRoutes(NodeApi node) {
    this.node = node;
    this.digests = new Digests(node, System::nanoTime);
  }

  void addTo(Router router) {
    router.open("/", context -> send(context, ConsoleFile.PAGE));
    router.open("/console/{file}", context -> send(context, context.pathParam("file")));
    router.getAs("/api/v1/whoami", ConsoleRoutes::whoami);
    router.getAs("/api/v1/overview", this::overview);
  }

  private static void send(Context context, String name) {
    ConsoleFile file =
        ConsoleFile.named(name)
            .orElseThrow(
                () ->
                    new Problem(
                        HttpStatus.NOT_FOUND, "there is no such file; the console is at /"));
    ConsoleFile.HEADERS.forEach(context::header);
    context.contentType(file.mediaType()).result(file.text());
  }

  private static void whoami(Context context, Token token) {
    Query.of(context);
    context.json(
        Json.MAPPER
            .createObjectNode()
            .put("name", token.name())
            .put("role", token.role().toString())
            .put("plans", token.plans().toString()));
  }

  private void overview(Context context, Token token) {
    Query query =
        Query.of(context, "search", "grade", "code", "site", "owner", "device", "offset", "limit");
    Filter filter = filter(query);
    int offset = query.number("offset", 0, Integer.MAX_VALUE).orElse(0L).intValue();
    int limit = query.number("limit", 1, MAX_PAGE).orElse(DEFAULT_PAGE).intValue();
    ClusterStatus cluster = StatusRoutes.loaded(node);
    Digests.Snapshot snapshot = digests.recent();
    List<Digest> covered =
        snapshot.plans().stream().filter(each -> token.covers(each.plan())).toList();
    ObjectNode answer = Json.MAPPER.valueToTree(Overview.of(covered, filter, offset, limit));
    answer.put("counted_seconds_ago", BigDecimal.valueOf(snapshot.age().toMillis(), 3));
    context.json(StatusRoutes.dated(answer, cluster));
  }

  private static Filter filter(Query query) {
    String search = query.text("search").orElse("");
    if (search.length() > MAX_SEARCH) {
      throw Query.bad("search", "must be at most " + MAX_SEARCH + " characters");
    }
    return new Filter(
        List.of(search.toLowerCase(Locale.ROOT).split("\\s+", -1)),
        constants(query, "grade", Grade.values()),
        constants(query, "code", Finding.Code.values()),
        query.name("site").map(SiteName::new).orElse(null),
        query.name("owner").map(SiteName::new).orElse(null),
        query.name("device").orElse(null));
  }

  private static <E extends Enum<E>> Set<E> constants(Query query, String parameter, E[] all) {
    return query.text(parameter).stream()
        .flatMap(text -> Arrays.stream(text.split(",", -1)))
        .map(
            name ->
                Arrays.stream(all)
                    .filter(constant -> constant.name().equals(name))
                    .findFirst()
                    .orElseThrow(
                        () -> Query.bad(parameter, "must be one or more of " + List.of(all))))
        .collect(toUnmodifiableSet());
  }
}
