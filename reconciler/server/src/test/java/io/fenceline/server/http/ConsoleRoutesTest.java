package io.fenceline.server.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.drill.DrillStatus;
import io.fenceline.core.replication.ReplicationStatus;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import io.fenceline.server.auth.TokenSyntax;
import io.fenceline.server.console.PlanSummaryCache;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The console's files, and its overview of many plans. */
class ConsoleRoutesTest extends ApiFixture {
  private static final String OVERVIEW = "/api/v1/overview";

  @Test
  void ofTenThousandPlansThoseThatNeedAPersonComeFirstInASmallAnswer() {
    haveTenThousand();

    HttpResponse<String> answer = get(OVERVIEW);

    JsonNode overview = json(answer);
    assertThat(names(overview))
        .hasSize(50)
        .startsWith("db-08000", "db-09999", "db-07000", "db-06000", "db-05000", "db-00000");
    assertThat(overview.path("grades").toString())
        .isEqualTo("{\"DOWN\":2,\"DEGRADED\":1,\"UNREADY\":1,\"NOTICE\":1,\"READY\":9995}");
    assertThat(overview.path("can_fail_over").asInt()).isEqualTo(9996);
    assertThat(overview.at("/causes/0").toString())
        .isEqualTo("{\"code\":\"OWES_FENCE\",\"site\":\"dc2\",\"plans\":2}");
    assertThat(answer.body()).hasSizeLessThan(19_000);
  }

  @Test
  void filtersApplyBeforeThePageIsCut() {
    haveTenThousand();

    assertThat(names("?grade=UNREADY,NOTICE")).containsExactly("db-06000", "db-05000");
    assertThat(names("?code=OWES_FENCE&site=dc2")).containsExactly("db-09999", "db-07000");
    assertThat(names("?code=OWES_FENCE&site=dc1")).isEmpty();
    assertThat(names("?search=TEAM%3Dpay+ledger+-07")).containsExactly("db-07000");
    assertThat(names("?owner=dc3&limit=2&offset=2")).containsExactly("db-07000", "db-06000");
    assertThat(names("?owner=dc3&limit=2&offset=900")).containsExactly("db-05000");
  }

  @Test
  void aScopedTokenIsToldNothingOfOtherPlansNotEvenInTheCounts() {
    haveTenThousand();
    String token = tokenFile.create("team", TokenRole.VIEWER, TokenSyntax.plans("db-0700*"), null);

    JsonNode overview = json(send(token, "GET", OVERVIEW, ""));

    assertThat(names(overview)).hasSize(10).allMatch(name -> name.startsWith("db-0700"));
    assertThat(overview.path("total").asInt()).isEqualTo(10);
    assertThat(overview.at("/grades/DOWN").asInt()).isZero();
    assertThat(overview.path("owners").toString()).isEqualTo("{\"dc1\":9,\"dc3\":1}");
    assertThat(overview.path("causes").findValuesAsString("plans")).containsExactly("1");
    assertThat(json(send(token, "GET", "/api/v1/whoami", "")).path("plans").asString())
        .isEqualTo("db-0700*");
  }

  @Test
  void tabsShareOneCountUntilItIsDue() {
    AtomicLong nanos = new AtomicLong();
    PlanSummaryCache summaries = new PlanSummaryCache(node, nanos::get);
    assertThat(summaries.recent().plans()).hasSize(1);
    node.plans = List.of("crm", "erp");

    nanos.set(Duration.ofMillis(400).toNanos());
    assertThat(summaries.recent().plans()).hasSize(1);
    assertThat(summaries.recent().age()).hasMillis(400);
    nanos.set(Duration.ofMillis(500).toNanos());
    assertThat(summaries.recent().plans()).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"grade=down, grade", "limit=201, limit", "owner=a%20b, owner", "sort=name, sort"})
  void aBadParameterIsNamed(String query, String field) {
    assertThat(problem(get(OVERVIEW + "?" + query), 400).path("field").asString()).isEqualTo(field);
  }

  @Test
  void onlyTheConsolesOwnFilesAreServedWithoutAToken() {
    for (String path : List.of("/", "/console/main.js", "/console/base.css")) {
      HttpResponse<String> file = send("", "GET", path, "");
      assertThat(file.statusCode()).isEqualTo(200);
      assertThat(file.headers().firstValue("Content-Security-Policy").orElse(""))
          .contains("default-src 'none'", "frame-ancestors 'none'")
          .doesNotContain("unsafe");
    }
    for (String name : List.of("Grade.class", "none.js", "..%2Frun%2Fkeeper.bash")) {
      assertThat(send("", "GET", "/console/" + name, "").statusCode()).isIn(400, 404);
    }
  }

  @Test
  void aTokenCountsOnlyInItsHeader() {
    String token = tokens.get(TokenRole.ADMIN);

    problem(
        send("", "POST", PLAN + "/abort?token=" + token, "{}", "Cookie", "token=" + token), 401);
    assertThat(node.submitted).isEmpty();
  }

  private void haveTenThousand() {
    node.plans = IntStream.range(0, 10_000).mapToObj("db-%05d"::formatted).toList();
    node.statusOverrides = new HashMap<>();
    unsettle("db-05000", Phase.ACTIVE, Code.PAUSED);
    unsettle("db-06000", Phase.ACTIVE, Code.LAGGING);
    unsettle("db-07000", Phase.ACTIVE, Code.OWES_FENCE);
    unsettle("db-08000", Phase.ACTIVE, Code.OWNER_DOWN);
    unsettle("db-09999", Phase.PROMOTING, Code.OWES_FENCE);
  }

  private void unsettle(String name, Phase phase, Code code) {
    List<Finding> findings =
        List.of(new Finding(code, new SiteName("dc2"), "trouble", Remedy.manual("mend it")));
    boolean ready = code == Code.PAUSED;
    node.statusOverrides.put(
        name,
        new PlanStatus(
            new PlanName(name),
            "A Ledger",
            Map.of("team", "pay"),
            phase,
            new SiteName("dc3"),
            new Generation(3),
            "abc",
            code == Code.OWES_FENCE ? PlanStatus.Health.DEGRADED : PlanStatus.Health.HEALTHY,
            ready,
            ready ? List.of() : findings,
            findings,
            false,
            null,
            false,
            false,
            "enforce",
            null,
            null,
            Map.of(),
            null,
            null,
            ReplicationStatus.UNKNOWN,
            Map.of(),
            DrillStatus.NONE));
  }

  private List<String> names(String query) {
    return names(json(get(OVERVIEW + query)));
  }

  private static List<String> names(JsonNode overview) {
    return overview.path("items").valueStream().map(item -> item.path("plan").asString()).toList();
  }
}
