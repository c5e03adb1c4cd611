package io.fenceline.server.http;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.store.Json;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import io.fenceline.server.auth.Token;
import io.fenceline.server.metrics.NodeMetrics;
import io.fenceline.server.openapi.OpenApi;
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
  private static final long DEFAULT_PAGE_SIZE = 100;
  private static final long MAX_PAGE_SIZE = 1000;

  private final NodeApi node;
  private final NodeMetrics metrics;

  StatusRoutes(NodeApi node, NodeMetrics metrics) {
    this.node = node;
    this.metrics = metrics;
  }

  void addTo(Router router) {
    router.getWithoutToken("/healthz", context -> context.json(Map.of("status", "ok")));
    router.getWithoutToken("/readyz", this::ready);
    router.get("/metrics", this::scrape);
    router.getFiltered("/api/v1/openapi.json", (context, token) -> openApi(context));
    router.getFiltered("/api/v1/status", this::cluster);
    router.getFiltered(Router.PLANS, this::plans);
    router.get(Router.PLAN, this::plan);
  }

  /** Before the first read of the store, "no plans" would be a lie. */
  static ClusterStatus requireLoaded(NodeApi node) {
    ClusterStatus cluster = node.cluster();
    if (!cluster.loaded()) {
      throw new ProblemException(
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
      throw new ProblemException(
          HttpStatus.SERVICE_UNAVAILABLE, "this node does not reach the store");
    }
    context.json(Map.of("status", "ready"));
  }

  private static void openApi(Context context) {
    QueryParameters.of(context);
    context.contentType("application/json").result(OpenApi.json());
  }

  private void scrape(Context context) {
    context.contentType("text/plain; version=0.0.4; charset=utf-8").result(metrics.scrape(node));
  }

  private void cluster(Context context, Token token) {
    QueryParameters.of(context);
    context.json(token.plans().isAll() ? node.cluster() : limitedToToken(node.cluster(), token));
  }

  /** The repository's errors may quote any plan, so only their number is told. */
  private ObjectNode limitedToToken(ClusterStatus cluster, Token token) {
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

  private Stream<NodeApi.ListedPlan> covered(Token token, @Nullable PlanName after) {
    return node.listing(after).filter(plan -> !plan.retired() && token.covers(plan.name()));
  }

  private void plans(Context context, Token token) {
    QueryParameters query = QueryParameters.of(context, "limit", "cursor", "selector");
    Selector selector = SelectorParameter.of(query);
    int limit = query.number("limit", 1, MAX_PAGE_SIZE).orElse(DEFAULT_PAGE_SIZE).intValue();
    PlanName after = query.name("cursor").map(PlanName::new).orElse(null);
    ClusterStatus cluster = requireLoaded(node);
    List<PlanName> found =
        covered(token, after)
            .filter(plan -> selector.matches(plan.labels()))
            .limit(limit + 1L)
            .map(NodeApi.ListedPlan::name)
            .toList();
    ObjectNode page = Json.MAPPER.createObjectNode();
    ArrayNode items = page.putArray("items");
    found.stream()
        .limit(limit)
        .flatMap(name -> node.status(name).stream())
        .forEach(plan -> items.add(shown(plan, cluster)));
    page.put("next", found.size() > limit ? found.get(limit - 1).value() : null);
    if (found.isEmpty()) {
      SelectorParameter.explainIfNoMatch(covered(token, null).toList(), selector)
          .ifPresent(why -> page.put("no_match", why));
    }
    context.json(withFreshness(page, cluster));
  }

  private void plan(Context context) {
    QueryParameters.of(context);
    PlanName name = PathParameters.plan(context);
    ClusterStatus cluster = requireLoaded(node);
    Optional<PlanStatus> status = node.status(name);
    if (status.isEmpty() && !cluster.quorum()) {
      throw new ProblemException(
          HttpStatus.SERVICE_UNAVAILABLE,
          "this node does not reach the store, and knew no plan named " + name + " when it did");
    }
    context.json(shown(status.orElseThrow(() -> ProblemException.noSuchPlan(name)), cluster));
  }

  private static ObjectNode shown(PlanStatus plan, ClusterStatus cluster) {
    return withFreshness(Json.MAPPER.valueToTree(plan), cluster);
  }

  static ObjectNode withFreshness(ObjectNode answer, ClusterStatus cluster) {
    return answer
        .put("answered_by", cluster.node().value())
        .put("stale", !cluster.quorum())
        .put("store_trouble", cluster.storeTrouble())
        .put("view_age_seconds", BigDecimal.valueOf(cluster.viewAge().toMillis(), 3));
  }
}
