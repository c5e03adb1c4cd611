package io.fenceline.server.http;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.access.TokenRole;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Tick;
import java.net.http.HttpHeaders;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ReadRoutesTest extends ApiFixture {
  @Test
  void onlyTheHealthRoutesNeedNoToken() {
    for (String open : List.of("/healthz", "/readyz")) {
      assertThat(send("", "GET", open, "").statusCode()).isEqualTo(200);
    }
    for (String path :
        List.of(
            "/metrics",
            "/api/v1/status",
            Router.PLANS,
            PLAN,
            PLAN + "/history",
            PLAN + "/lease?site=dc1",
            PLAN + "/active?site=dc1")) {
      problem(send("", "GET", path, ""), 401);
      assertThat(send("", "HEAD", path, "").statusCode()).as(path).isEqualTo(401);
      assertThat(get(path).statusCode()).as(path).isEqualTo(200);
    }
  }

  @Test
  void aLoadBalancerSeesAnInactiveSiteAsDown() {
    node.active = false;
    assertThat(get(PLAN + "/lease?site=dc1").statusCode()).isEqualTo(200);
    var active = get(PLAN + "/active?site=dc1");
    assertThat(active.statusCode()).isEqualTo(503);
    assertThat(active.headers().firstValue("Cache-Control")).contains("no-store");
    assertThat(json(active).propertyNames())
        .containsExactlyInAnyOrder(
            "plan",
            "site",
            "known",
            "active",
            "owner",
            "generation",
            "state",
            "answered_by",
            "detail",
            "stale");
    assertThat(
            send(tokens.get(TokenRole.VIEWER), "HEAD", PLAN + "/active?site=dc1", "").statusCode())
        .isEqualTo(503);
  }

  /** An escaped name takes the long way, past the shortcut. */
  @ParameterizedTest
  @CsvSource({"lease?, true", "lease?, false", "active?, true", "active?, false"})
  void aLeaseIsTheSameByTheFastPathAsByItsRoute(String route, boolean known) {
    node.known = known;
    var quick = get(PLAN + "/" + route + "site=dc1");
    var slow = get(PLAN + "/" + route + "site=dc%31");

    assertThat(quick.statusCode()).isEqualTo(known ? 200 : 503).isEqualTo(slow.statusCode());
    assertThat(quick.body()).isEqualTo(slow.body());
    assertThat(
            HttpHeaders.of(quick.headers().map(), (name, value) -> !name.equalsIgnoreCase("date")))
        .isEqualTo(
            HttpHeaders.of(slow.headers().map(), (name, value) -> !name.equalsIgnoreCase("date")));
  }

  @Test
  void theLastAnswerIsRepeatedOnlyToThoseWhoAskForIt() {
    node.known = false;
    assertThat(get(PLAN + "/active?site=dc1").statusCode()).isEqualTo(503);
    var repeated = get(PLAN + "/active?site=dc1&on_unknown=last");
    assertThat(repeated.statusCode()).isEqualTo(200);
    assertThat(json(repeated).path("stale").asBoolean()).isTrue();
    node.active = false;
    assertThat(get(PLAN + "/active?site=dc1&on_unknown=last").statusCode()).isEqualTo(503);
  }

  @ParameterizedTest
  @CsvSource({
    "/erp/lease, site",
    "/erp/lease?site=a&site=b, site",
    "/erp/active?site=dc1&on_unknown=open, on_unknown",
    "/erp/lease?site=dc1&on_unknown=last, on_unknown",
    "/erp/history?before=yesterday, before",
    "?limit=1001, limit",
    "?label=x, label"
  })
  void aBadParameterIsNamed(String rest, String field) {
    assertThat(problem(get(Router.PLANS + rest), 400).path("field").asString()).isEqualTo(field);
  }

  @Test
  void whatDoesNotExistIsAProblemToo() {
    problem(get(Router.PLANS + "/crm"), 404);
    problem(get(Router.PLANS + "/crm/history"), 404);
    problem(get("/api/v2/status"), 404);
    var wrongMethod = get(PLAN + "/failover");
    problem(wrongMethod, 405);
    assertThat(wrongMethod.headers().firstValue("Allow")).contains("POST");
  }

  @Test
  void aNodeThatHasNotReadTheStoreDoesNotSayThatThereAreNoPlans() {
    node.loaded = false;
    node.plans = List.of();
    for (String path : List.of("/readyz", Router.PLANS, PLAN)) {
      problem(get(path), 503);
    }
    assertThat(get("/healthz").statusCode()).isEqualTo(200);
  }

  @Test
  void theCursorVisitsEachPlanOnce() {
    node.plans = List.of("a", "b", "c", "d");
    assertThat(pages(Router.PLANS + "?limit=2", "cursor", "plan")).containsExactly("ab", "cd");
  }

  @Test
  void aPageOfHistoryNeverEndsInsideACommit() {
    node.newestFirst =
        List.of(
            entry(9, "e", "x"),
            entry(7, "d", "y"),
            entry(7, "c", "x"),
            entry(4, "b", "y"),
            entry(1, "a", "x"));
    String history = PLAN + "/history?limit=2";
    assertThat(pages(history, "before", "message")).containsExactly("e", "dc", "ba");
    assertThat(pages(history + "&after=4", "before", "message")).containsExactly("e", "dc");
    assertThat(pages(history + "&operation=x", "before", "message")).containsExactly("ec", "a");
  }

  @Test
  void metricsFollowThePlans() {
    node.plans = List.of("crm", "erp");
    assertThat(get("/metrics").body())
        .contains(
            "fenceline_plans{state=\"ACTIVE\"} 2.0", "fenceline_can_fail_over{plan=\"crm\"} 1.0");
    node.plans = List.of("erp");
    assertThat(get("/metrics").body())
        .contains("fenceline_plans{state=\"ACTIVE\"} 1.0")
        .doesNotContain("crm");
  }

  /** One field of each item, joined page by page. */
  private List<String> pages(String path, String cursor, String field) {
    List<String> pages = new ArrayList<>();
    String from = "";
    while (true) {
      JsonNode page = json(get(path + from));
      pages.add(
          page.path("items")
              .valueStream()
              .map(item -> item.path(field).asString())
              .collect(joining()));
      if (page.get("next").isNull()) {
        return pages;
      }
      from = "&" + cursor + "=" + page.get("next").asString();
    }
  }

  private static HistoryEntry entry(long tick, String message, String operation) {
    return new HistoryEntry(
        new Tick(tick),
        Instant.EPOCH,
        HistoryEntry.Event.PROGRESS,
        message,
        null,
        "",
        "",
        new OperationId(operation),
        "",
        "",
        Generation.NONE,
        List.of(),
        null,
        null,
        null);
  }
}
