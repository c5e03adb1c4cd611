package io.fenceline.server.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.model.access.PlanScope;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.server.auth.TokenSyntax;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Every route that the server has, against every role and scope. What each should need is stated
 * here, apart from the router: a new route gets the usual rule, or fails until it is named below.
 */
class AccessTest extends ApiFixture {
  private static final Set<String> OPEN =
      Set.of("/healthz", "/readyz", "/api/v1/webhook", "/", "/console/{file}");
  private static final Set<String> FOR_ADMINS =
      Set.of(
          Router.PLAN + "/approve",
          Router.PLAN + "/held-change",
          Router.PLAN + "/recover",
          Router.PLAN + "/relax",
          Router.PLAN + "/sites/{site}/decommission",
          "/api/v1/source/approve",
          "/api/v1/tokens",
          "/api/v1/tokens/revoke",
          "/api/v1/backup",
          "/api/v1/restore");
  private static final Set<String> POSTS_FOR_VIEWERS = Set.of("/api/v1/dry-runs");

  /** They take a scoped token, and must then leave other plans out. */
  private static final Set<String> NARROWED =
      Set.of("/api/v1/status", Router.PLANS, "/api/v1/report", "/api/v1/overview");

  /** They take a scoped token, and speak of no plan. */
  private static final Set<String> OF_NO_PLAN = Set.of("/api/v1/whoami", "/api/v1/openapi.json");

  @BeforeEach
  void haveTwoTeams() {
    node.plans = List.of("erp", "payroll");
    node.labels = Map.of("payroll", Map.of("team", "payroll"));
    node.retired = List.of(new PlanName("payroll-old"));
    node.lost =
        List.of(
            new ClusterStatus.LostPlan(new PlanName("payroll-lost"), new Generation(2), List.of()));
    node.sourceErrors = List.of("plans/payroll.yaml:3:1: a mistake");
    node.unreadable = "payroll";
  }

  @Test
  void theRouterDeclaresWhatIsExpectedOfEachRoute() {
    assertThat(server.routes())
        .allSatisfy(route -> assertThat(route.role()).isEqualTo(needed(route).orElse(null)))
        .extracting(Route::path)
        .containsAll(OPEN)
        .containsAll(FOR_ADMINS)
        .containsAll(NARROWED)
        .containsAll(OF_NO_PLAN);
  }

  @Test
  void eachRouteAdmitsExactlyTheRolesAndScopesThatItShould() {
    for (TokenRole role : TokenRole.values()) {
      for (String scope : List.of("*", "erp", "billing,er*", "payroll", "e,erp-*")) {
        String token =
            tokenFile.create("t" + tokenFile.list().size(), role, TokenSyntax.plans(scope), null);
        for (Route route : server.routes()) {
          int asked = node.submitted.size();
          int status = call(route, token).statusCode();
          String what = "%s for %s of %s".formatted(route, role, scope);
          if (admits(route, role, scope)) {
            assertThat(status).as(what).isNotIn(401, 403, 429, 500);
          } else {
            assertThat(status).as(what).isEqualTo(403);
            assertThat(node.submitted).as(what).hasSize(asked);
          }
        }
      }
    }
    assertThat(node.submitted).isNotEmpty();
  }

  @Test
  void onlyTheOpenRoutesAnswerWithoutATokenInForce() {
    String expired = tokenFile.create("expired", TokenRole.ADMIN, PlanScope.ALL, Instant.EPOCH);
    String revoked = tokenFile.create("revoked", TokenRole.ADMIN);
    assertThat(send(revoked, "GET", PLAN, "").statusCode()).isEqualTo(200);
    String hash = tokenFile.list().get(0).sha256();
    tokenFile.revoke("revoked");
    for (Route route : server.routes()) {
      for (String token : List.of("", expired, revoked, hash)) {
        assertThat(Set.of(401, 429).contains(call(route, token).statusCode()))
            .as(route.toString())
            .isEqualTo(needed(route).isPresent());
      }
    }
    assertThat(node.submitted).isEmpty();
    assertThat(problem(send(expired, "GET", PLAN, ""), 401).path("detail").asString())
        .contains("the token expired expired at 1970-01-01T00:00:00Z");
  }

  @Test
  void aScopedTokenLearnsNothingOfOtherPlans() {
    String scoped = tokenFile.create("team", TokenRole.ADMIN, TokenSyntax.plans("erp"), null);
    for (String path : NARROWED) {
      assertThat(get(path).body()).as(path).contains("payroll");
      assertThat(send(scoped, "GET", path, "").statusCode()).as(path).isEqualTo(200);
    }
    for (Route route : server.routes()) {
      assertThat(call(route, scoped).body()).as(route.toString()).doesNotContain("payroll");
    }
    for (String path : List.of(Router.PLANS, "/api/v1/report")) {
      assertThat(send(scoped, "GET", path + "?selector=tier", "").body())
          .contains("no plan has labels");
    }
    assertThat(json(send(scoped, "GET", "/api/v1/status", "")).path("plans").asInt()).isOne();
    for (String path : List.of(Router.PLANS + "/", "/api/v1/report?plan=")) {
      assertThat(problem(send(scoped, "GET", path + "payroll", ""), 403))
          .isEqualTo(problem(send(scoped, "GET", path + "absent", ""), 403));
    }
  }

  @Test
  void anotherSpellingOfAPlanIsStillThatPlanOrNone() {
    String scoped = tokenFile.create("team", TokenRole.ADMIN, TokenSyntax.plans("erp*"), null);
    for (String plan :
        List.of("%70ayroll", "erp/../payroll", "erp%2F..%2Fpayroll", "payroll;erp")) {
      assertThat(send(scoped, "POST", Router.PLANS + "/" + plan + "/abort", "").statusCode())
          .as(plan)
          .isIn(400, 403, 404);
    }
    assertThat(node.submitted).isEmpty();
  }

  private static Optional<TokenRole> needed(Route route) {
    if (OPEN.contains(route.path())) {
      return Optional.empty();
    } else if (FOR_ADMINS.contains(route.path())) {
      return Optional.of(TokenRole.ADMIN);
    }
    boolean changes = route.method().equals("POST") && !POSTS_FOR_VIEWERS.contains(route.path());
    return Optional.of(changes ? TokenRole.OPERATOR : TokenRole.VIEWER);
  }

  private static boolean admits(Route route, TokenRole role, String scope) {
    String path = route.path();
    boolean inScope =
        scope.equals("*")
            || NARROWED.contains(path)
            || OF_NO_PLAN.contains(path)
            || (path.contains("{plan}") && Set.of("erp", "billing,er*").contains(scope));
    return needed(route).map(least -> role.compareTo(least) >= 0 && inScope).orElse(true);
  }

  private HttpResponse<String> call(Route route, String token) {
    return send(token, route.method(), example(route), "");
  }
}
