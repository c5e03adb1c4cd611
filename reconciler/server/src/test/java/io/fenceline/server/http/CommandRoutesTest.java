package io.fenceline.server.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.fenceline.api.RequestField;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

class CommandRoutesTest extends ApiFixture {
  private static final SiteName DC1 = new SiteName("dc1");
  private static final SiteName DC2 = new SiteName("dc2");

  static Stream<Arguments> commands() {
    return Stream.of(
        arguments("/failover", "{'to':'dc2'}", TokenRole.OPERATOR, Command.Failover.to(DC2)),
        arguments(
            "/failover",
            "{'to':'dc2','planned':true,'dry_run':true,'expected_generation':6,"
                + "'accept_data_loss':true,'attest':{'sites':['dc1'],'reason':'dark'}}",
            TokenRole.OPERATOR,
            Command.Failover.to(DC2)
                .withPlanned(true)
                .withDryRun(true)
                .withExpectedGeneration(new Generation(6))
                .withAcceptDataLoss(true)
                .withAttestation(List.of(DC1), "dark")),
        arguments(
            "/failover",
            "{'to':'dc2','accept_unknown_loss':true}",
            TokenRole.OPERATOR,
            Command.Failover.to(DC2).withAcceptUnknownLoss(true)),
        arguments(
            "/abort",
            "{'accept_data_loss':true}",
            TokenRole.OPERATOR,
            Command.Abort.ACCEPTING_DATA_LOSS),
        arguments(
            "/sites/dc1/decommission",
            "{'reason':'fire','release_networks':['192.0.2.11','2001:DB8:0::/48']}",
            TokenRole.ADMIN,
            new Command.Decommission(DC1, List.of("192.0.2.11/32", "2001:db8::/48"))),
        arguments("/drill", "", TokenRole.OPERATOR, new Command.Drill(null, Duration.ZERO)),
        arguments("/drill/cancel", "", TokenRole.OPERATOR, new Command.CancelDrill()),
        arguments("/restart", "", TokenRole.OPERATOR, Command.Restart.rolling()),
        arguments(
            "/restart",
            "{'site':'dc2','dry_run':true,'timeout_seconds':60,'expected_generation':6}",
            TokenRole.OPERATOR,
            new Command.Restart(DC2, true, Duration.ofMinutes(1), new Generation(6))),
        arguments("/abort", "", TokenRole.OPERATOR, Command.Abort.WITHOUT_DATA_LOSS),
        arguments(
            "/pause",
            "{'seconds':1.5}",
            TokenRole.OPERATOR,
            new Command.Pause(Duration.ofMillis(1500))),
        arguments("/resume", "\uFEFF{}\r\n", TokenRole.OPERATOR, new Command.Resume()),
        arguments(
            "/approve", "{'commit':'0123abc'}", TokenRole.ADMIN, new Command.Approve("0123abc")),
        arguments(
            "/relax",
            "{'seconds':60,'reason':'dc2 is down'}",
            TokenRole.ADMIN,
            new Command.Relax(Duration.ofMinutes(1), false)),
        arguments("/recover", "{'owner':'dc1'}", TokenRole.ADMIN, Command.Recover.to(DC1)),
        arguments(
            "/recover",
            "{'detect_owner':true,'dry_run':true,'above_generation':7}",
            TokenRole.ADMIN,
            Command.Recover.toRunningSite().withDryRun(true).withAbove(new Generation(7))),
        arguments(
            "/sites/dc1/attest", "{'reason':'x'}", TokenRole.OPERATOR, new Command.Attest(DC1)),
        arguments(
            "/sites/dc1/fence", "{'level':3}", TokenRole.OPERATOR, new Command.FenceSite(DC1, 3)),
        arguments("/sites/dc1/check", "", TokenRole.OPERATOR, Command.CheckSite.allLevels(DC1)),
        arguments(
            "/sites/dc1/prepare",
            "{'seconds':0}",
            TokenRole.OPERATOR,
            new Command.Prepare(DC1, Duration.ZERO)),
        arguments(
            "/sites/dc1/standby",
            "{'discard_diverged':true,'timeout_seconds':60}",
            TokenRole.OPERATOR,
            Command.ReturnToStandby.at(DC1)
                .withDiscardDiverged(true)
                .withTimeout(Duration.ofMinutes(1))));
  }

  @ParameterizedTest
  @MethodSource("commands")
  void aCommandReachesTheNodeOnlyWithItsRole(
      String route, String body, TokenRole needed, Command meant) {
    String json = body.replace('\'', '"');
    problem(send("", "POST", PLAN + route, json), 401);
    problem(send(tokens.get(needed) + "0", "POST", PLAN + route, json), 401);
    TokenRole below = needed == TokenRole.ADMIN ? TokenRole.OPERATOR : TokenRole.VIEWER;
    assertThat(
            problem(send(tokens.get(below), "POST", PLAN + route, json), 403)
                .path("detail")
                .asString())
        .contains("needs the role " + needed);
    assertThat(node.submitted).isEmpty();

    var response = send(tokens.get(needed), "POST", PLAN + route, json);
    assertThat(response.statusCode()).as(response.body()).isEqualTo(202);
    assertThat(json(response).path("operation").asString()).isEqualTo("op-1");
    assertThat(node.submitted).extracting(RecordingNode.Submitted::command).containsExactly(meant);
    assertThat(node.submitted.get(0).who()).isEqualTo("a-" + needed);
  }

  @Test
  void everyCommandOfTheCoreHasARoute() {
    List<Class<?>> routed = commands().<Class<?>>map(each -> each.get()[3].getClass()).toList();
    // These are not sent to a plan by an operator; EvacuateTest sends them.
    List<Class<?>> ofEvacuations =
        List.of(
            Command.Evacuate.class,
            Command.CancelEvacuation.class,
            Command.EvacuationFailover.class);
    assertThat(routed)
        .containsAll(
            Stream.of(Command.class.getDeclaredClasses())
                .filter(type -> type.isRecord() && !ofEvacuations.contains(type))
                .toList());
  }

  @Test
  void onlyAnAdminApprovesARewrittenHistory() {
    String body = "{\"commit\":\"0123abc\",\"reason\":\"squashed\"}";
    problem(send(tokens.get(TokenRole.OPERATOR), "POST", "/api/v1/source/approve", body), 403);
    assertThat(post("/api/v1/source/approve", body).statusCode()).isEqualTo(202);
    assertThat(node.submitted)
        .containsExactly(
            new RecordingNode.Submitted(new Command.Approve("0123abc"), "a-admin", "squashed"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /failover           | {}                                           | 422 | to
          /failover           | {"to":2}                                     | 422 | to
          /failover           | {"to":"dc2/x"}                               | 422 | to
          /failover           | {"to":"dc2","dryrun":true}                   | 422 | dryrun
          /failover           | {"to":"dc2","dry_run":"true"}                | 422 | dry_run
          /failover           | {"to":"dc2","dry_run":null}                  | 422 | dry_run
          /failover           | {"to":"dc2","to":"dc1"}                      | 400 | to
          /failover           | {"to":"dc2","expected_generation":1.5}       | 422 | expected_generation
          /failover           | {"to":"dc2","attest":{"sites":["dc1"]}}      | 422 | attest.reason
          /failover           | {"to":"dc2","attest":{"sites":[1]}}          | 422 | attest.sites[0]
          /failover?dry_run=1 | {"to":"dc2"}                                 | 400 | dry_run
          /abort              | {"reason":"two\\nlines"}                     | 422 | reason
          /relax              | {"seconds":60}                               | 422 | reason
          /relax              | {"seconds":86401,"reason":"x"}               | 422 | seconds
          /pause              | {"seconds":-1}                               | 422 | seconds
          /pause              | {"seconds":1e400}                            | 422 | seconds
          /approve            | {"commit":""}                                | 422 | commit
          /recover            | {}                                           | 422 | owner
          /recover            | {"owner":"dc1","detect_owner":true}          | 422 | detect_owner
          /sites/dc1/attest   | {"reason":"  "}                              | 422 | reason
          /sites/dc1/decommission | {}                                       | 422 | reason
          /sites/dc1/decommission | {"reason":"x","release_networks":["192.0.2.1/24"]} | 422 | release_networks[0]
          /sites/dc1/fence    | {"level":0}                                  | 422 | level
          /sites/dc1/prepare  | {"seconds":60}                               | 422 | reason
          """)
  void aMalformedRequestNamesItsField(String route, String body, int status, String field) {
    JsonNode problem = problem(post(PLAN + route, body), status);
    assertThat(problem.path("field").asString()).isEqualTo(field);
    assertThat(problem.path("detail").asString()).startsWith(field + " ");
    assertThat(node.submitted).isEmpty();
  }

  @Test
  void aBodyThatIsNotOneJsonObjectIsRefused() {
    assertThat(problem(post(PLAN + "/abort", "{\n  reason"), 400).path("detail").asString())
        .contains("line 2");
    for (String body : List.of("[]", "null", "{} {}", "reason=x", "[".repeat(5000))) {
      problem(post(PLAN + "/abort", body), 400);
    }
    assertThat(node.submitted).isEmpty();
  }

  @Test
  void theLimitsAreExact() throws IOException {
    String longest = "{\"reason\":\"" + "é".repeat(RequestField.MAX_TEXT_LENGTH) + "\"}";
    assertThat(post(PLAN + "/abort", longest).statusCode()).isEqualTo(202);
    problem(post(PLAN + "/abort", longest.replaceFirst("é", "éé")), 422);
    assertThat(post(PLAN + "/abort", " ".repeat(RequestBodies.MAX_JSON_BYTES)).statusCode())
        .isEqualTo(202);
    assertTooLarge(PLAN + "/abort", RequestBodies.MAX_JSON_BYTES + 1);
    problem(get(PLAN + "?" + "x".repeat(10_000)), 414);
  }

  @Test
  void aRefusalCarriesItsCodesAndWaysOut() {
    node.reply =
        Reply.refused(new Finding(Finding.Code.LAGGING, DC2, "dc2 lags", Remedy.manual("wait")));
    JsonNode problem = problem(post(PLAN + "/failover", "{\"to\":\"dc2\"}"), 409);
    assertThat(problem.path("detail").asString()).isEqualTo("dc2 lags");
    assertThat(problem.at("/refusals/0/code").asString()).isEqualTo("LAGGING");
    assertThat(problem.at("/refusals/0/next").asString()).isEqualTo("wait");
  }

  @Test
  void aNodeThatStopsTellsThoseWhoWaitThatTheirCommandMayHaveRun() {
    node.neverReplies = true;
    var waiting = CompletableFuture.supplyAsync(() -> post(PLAN + "/abort", ""));
    await().until(() -> !node.submitted.isEmpty());

    stop();

    assertThat(problem(waiting.join(), 503).path("detail").asString())
        .contains("the node is stopping", "may have been carried out");
  }
}
