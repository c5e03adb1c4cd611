package io.fenceline.app.http;

import io.fenceline.app.metrics.Metrics;
import io.fenceline.app.openapi.OpenApi;
import io.fenceline.app.tokens.Token;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Selector;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.records.Json;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** What a node answers from its mirror, without asking the store. */
final class StatusRoutes {
  private static final long DEFAULT_PAGE = 100;
  private static final long MAX_PAGE = 1000;

  private final NodeApi node;
  private final Metrics metrics;

  StatusRoutes(NodeApi node, Metrics metrics) {
    this.node = node;
    this.metrics = metrics;
  }

  void addTo(Router router) {
    router.open("/healthz", context -> context.json(Map.of("status", "ok")));
    router.open("/readyz", this::ready);
    router.get("/metrics", this::scrape);
    router.getAs("/api/v1/openapi.json", (context, token) -> describe(context));
    router.getAs("/api/v1/status", this::cluster);
    router.getAs(Router.PLANS, this::plans);
    router.get(Router.PLAN, this::plan);
  }

  /** Before the first read of the store, "no plans" would be a lie. */
  static ClusterStatus loaded(NodeApi node) {
    ClusterStatus cluster = node.cluster();
    if (!cluster.loaded()) {
      throw new Problem(
          HttpStatus.SERVICE_UNAVAILABLE,
          "this node has not read the store since it started" + cause(cluster));
    }
    return cluster;
  }

  private static String cause(ClusterStatus cluster) {
    return cluster.storeTrouble() == null ? "" : ": " + cluster.storeTrouble();
  }

  private void ready(Context context) {
    // No cause is given, as this route needs no token.
    if (!node.cluster().quorum()) {
      throw new Problem(HttpStatus.SERVICE_UNAVAILABLE, "this node does not reach the store");
    }
    context.json(Map.of("status", "ready"));
  }

  private static void describe(Context context) {
    Query.of(context);
    context.contentType("application/json").result(OpenApi.json());
  }

  private void scrape(Context context) {
    context.contentType("text/plain; version=0.0.4; charset=utf-8").result(metrics.scrape(node));
  }

  private void cluster(Context context, Token token) {
    Query.of(context);
    context.json(token.plans().isAll() ? node.cluster() : narrowed(node.cluster(), token));
  }

  /** The repository's errors may quote any plan, so only their number is told. */
  private ObjectNode narrowed(ClusterStatus cluster, Token token) {
    ObjectNode answer = Json.MAPPER.valueToTree(cluster);
    answer.put("plans", covered(token, null).count());
    answer.putPOJO(
        "lost_plans",
        cluster.lostPlans().stream().filter(lost -> token.covers(lost.plan())).toList());
    answer.putPOJO("retired_plans", cluster.retiredPlans().stream().filter(token::covers).toList());
    int errors = cluster.source().errors().size();
    if (errors > 0) {
      answer
          .withObjectProperty("source")
          .putArray("errors")
          .add("a token for every plan is needed to see the errors (" + errors + ")");
    }
    return answer;
  }

  private Stream<NodeApi.Listed> covered(Token token, @Nullable PlanName after) {
    return node.listing(after).filter(plan -> !plan.retired() && token.covers(plan.name()));
  }

  private void plans(Context context, Token token) {
    Query query = Query.of(context, "limit", "cursor", "selector");
    Selector selector = Selections.of(query);
    int limit = query.number("limit", 1, MAX_PAGE).orElse(DEFAULT_PAGE).intValue();
    PlanName after = query.name("cursor").map(PlanName::new).orElse(null);
    ClusterStatus cluster = loaded(node);
    List<PlanName> found =
        covered(token, after)
            .filter(plan -> selector.matches(plan.labels()))
            .limit(limit + 1L)
            .map(NodeApi.Listed::name)
            .toList();
    ObjectNode page = Json.MAPPER.createObjectNode();
    ArrayNode items = page.putArray("items");
    found.stream()
        .limit(limit)
        .flatMap(name -> node.status(name).stream())
        .forEach(plan -> items.add(shown(plan, cluster)));
    page.put("next", found.size() > limit ? found.get(limit - 1).value() : null);
    if (found.isEmpty()) {
      Selections.noMatch(covered(token, null).toList(), selector)
          .ifPresent(why -> page.put("no_match", why));
    }
    context.json(dated(page, cluster));
  }

  private void plan(Context context) {
    Query.of(context);
    PlanName name = PathNames.plan(context);
    ClusterStatus cluster = loaded(node);
    Optional<PlanStatus> status = node.status(name);
    if (status.isEmpty() && !cluster.quorum()) {
      throw new Problem(
          HttpStatus.SERVICE_UNAVAILABLE,
          "this node does not reach the store, and knew no plan named " + name + " when it did");
    }
    context.json(shown(status.orElseThrow(() -> Problem.noSuchPlan(name)), cluster));
  }

  private static ObjectNode shown(PlanStatus plan, ClusterStatus cluster) {
    return dated(Json.MAPPER.valueToTree(plan), cluster);
  }

  static ObjectNode dated(ObjectNode answer, ClusterStatus cluster) {
    return answer
        .put("answered_by", cluster.node().value())
        .put("stale", !cluster.quorum())
        .put("store_trouble", cluster.storeTrouble())
        .put("view_age_seconds", BigDecimal.valueOf(cluster.viewAge().toMillis(), 3));
  }
}
