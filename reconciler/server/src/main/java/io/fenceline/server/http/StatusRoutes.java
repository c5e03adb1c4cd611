package io.fenceline.server.http;

import io.fenceline.api.Freshness;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.store.Json;
import io.fenceline.model.access.Token;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.plan.PlanName;
import io.fenceline.review.HeldChange;
import io.fenceline.server.metrics.NodeMetrics;
import io.fenceline.server.openapi.OpenApi;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The routes that a node answers from its mirror of the store, so that they work without quorum.
 */
record StatusRoutes(NodeApi node, NodeMetrics metrics) {
  private static final int DEFAULT_PAGE_SIZE = 100;
  private static final int MAX_PAGE_SIZE = 1000;

  void addTo(Router router) {
    router.getWithoutToken("/healthz", context -> context.json(Map.of("status", "ok")));
    router.getWithoutToken("/readyz", this::ready);
    router.get("/metrics", this::scrape);
    router.getFiltered("/api/v1/openapi.json", (context, token) -> openApi(context));
    router.getFiltered("/api/v1/status", this::cluster);
    router.getFiltered(Router.PLANS, this::plans);
    router.get(Router.PLAN, this::plan);
    // It shows the targets' settings, which a status does not.
    router.get(Router.PLAN + "/held-change", TokenRole.ADMIN, this::heldChange);
  }

  /**
   * Answers 503 until the node has read the store once. Before that its mirror is empty, and it
   * would wrongly report that there are no plans.
   */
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
    ClusterStatus cluster = node.cluster();
    if (!cluster.quorum()) {
      throw ProblemException.noQuorum("");
    }
    if (!cluster.canWriteJournal()) {
      throw new ProblemException(
          HttpStatus.SERVICE_UNAVAILABLE, "this node cannot write its journal");
    }
    context.json(Map.of("status", "ready"));
  }

  private static void openApi(Context context) {
    UrlParameters.of(context);
    context.contentType("application/json").result(OpenApi.json());
  }

  private void scrape(Context context) {
    context.contentType("text/plain; version=0.0.4; charset=utf-8").result(metrics.scrape(node));
  }

  private void cluster(Context context, Token token) {
    UrlParameters.of(context);
    context.json(token.plans().isAll() ? node.cluster() : limitedToToken(node.cluster(), token));
  }

  /**
   * The status for a token that covers only some plans. The repository's errors may quote any plan,
   * so it gets only their number.
   */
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
    UrlParameters url = UrlParameters.of(context, "limit", "cursor", "selector");
    PlanSelection selection = PlanSelection.of(url);
    int limit = url.limit(DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE);

    Freshness freshness = Freshness.of(requireLoaded(node));
    List<PlanName> found =
        selection.remaining(covered(token, selection.cursor())).limit(limit + 1L).toList();
    ObjectNode page = Json.MAPPER.createObjectNode();
    ArrayNode items = page.putArray("items");
    found.stream()
        .limit(limit)
        .flatMap(name -> node.status(name).stream())
        .forEach(plan -> items.add(freshness.addTo(plan)));
    page.put("next", found.size() > limit ? found.get(limit - 1).value() : null);
    if (found.isEmpty()) {
      selection
          .explainIfNoMatch(covered(token, null).toList())
          .ifPresent(why -> page.put("no_match", why));
    }
    context.json(freshness.addTo(page));
  }

  private void heldChange(Context context) {
    PlanName name = UrlParameters.of(context).pathPlan();
    requireLoaded(node);
    context.json(
        HeldChange.of(node.versions(name).orElseThrow(() -> ProblemException.noSuchPlan(name))));
  }

  private void plan(Context context) {
    PlanName name = UrlParameters.of(context).pathPlan();
    ClusterStatus cluster = requireLoaded(node);
    Optional<PlanStatus> status = node.status(name);
    if (status.isEmpty() && !cluster.quorum()) {
      throw ProblemException.noQuorum(", and knew no plan named " + name + " when it did");
    }
    context.json(
        Freshness.of(cluster).addTo(status.orElseThrow(() -> ProblemException.noSuchPlan(name))));
  }
}
