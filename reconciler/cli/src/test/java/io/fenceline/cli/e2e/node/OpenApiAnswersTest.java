package io.fenceline.cli.e2e.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.e2e.operation.SelfFenceStatusTest;
import io.fenceline.testkit.postgres.PostgresPair;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Makes every call of the OpenAPI document succeed on a real node, and validates the answers. */
@Timeout(300)
class OpenApiAnswersTest {
  private static final String PLAN = " /api/v1/availability-plans/erp";
  private static final String EVACUATIONS = " /api/v1/evacuations";

  private static final String PLAN_FILE =
      SelfFenceStatusTest.BACKED.replace("args: [dc2, db]", "args: [dc2, db], drill: true");

  private TestCluster cluster;
  private OpenApiCheckingClient api;

  @Test
  void everyAnswerFitsTheDocument(@TempDir Path directory) throws Exception {
    try (TestCluster started = new TestCluster(directory)) {
      cluster = started;
      cluster.commit(PLAN_FILE, false);
      Path secret = Files.writeString(directory.resolve("hook"), "sesame");
      api =
          new OpenApiCheckingClient(
              cluster.start("n1", "--webhook-secret-file=" + secret).url(), cluster.token);
      cluster.awaitReady();
      look();
      beRefused();
      tend();
      evacuateADarkSite();
      changeTheRepository();
      restore();
      // Or the node's stop would wait a minute for that site's switch to disarm.
      cluster.deleteFlagFile("dc1.dark");
    }
    Set<String> unseen = api.unseen();
    try (PostgresPair pair = PostgresPair.start();
        TestCluster strict = new TestCluster(Files.createDirectory(directory.resolve("strict")))) {
      strict.commitPlanOf(pair, "strict");
      api = new OpenApiCheckingClient(strict.start("n1").url(), strict.token);
      strict.awaitOutput("status erp", "in sync: dc2");
      finish("/relax", "{'seconds':60,'reason':'the standby is to be patched'}");
      look();
    }
    unseen.retainAll(api.unseen());
    assertThat(unseen).isEmpty();
  }

  private void look() {
    for (String path :
        List.of(
            " /healthz",
            " /readyz",
            " /metrics",
            " /api/v1/openapi.json",
            " /api/v1/status",
            " /api/v1/whoami",
            " /api/v1/overview",
            " /api/v1/report",
            " /api/v1/availability-plans",
            " /api/v1/availability-plans?selector=tier%3D9",
            EVACUATIONS,
            PLAN,
            PLAN + "/history")) {
      api.call(200, "GET" + path);
    }
  }

  private void beRefused() {
    api.call(404, "GET" + PLAN + "/lease?site=dc9");
    api.call(503, "GET" + PLAN + "/active?site=dc2");
    api.call(400, "GET" + PLAN + "/lease");
    api.call(404, "GET" + PLAN + "-2");
    api.call(409, "POST" + PLAN + "/sites/dc1/fence");
    api.call(409, "POST" + PLAN + "/sites/dc1/decommission", "{'reason':'it owns the plan'}");
    api.call(401, "POST /api/v1/webhook");
    for (String body : List.of("{}", "{'to':'d c'}", "{'to':'dc2','attest':{'sites':['dc1']}}")) {
      api.call(422, "POST" + PLAN + "/failover", body);
    }
    api.call(422, "POST" + PLAN + "/pause", "{'seconds':0}");
    api.call(409, "POST" + PLAN + "/relax", "{'seconds':60,'reason':'it is manual'}");
    api.call(422, "POST" + PLAN + "/relax", "{'seconds':86401,'reason':'too long'}");
  }

  private void tend() throws IOException {
    api.call(200, "GET" + PLAN + "/lease?site=dc1");
    api.call(200, "GET" + PLAN + "/active?site=dc1&on_unknown=last");
    api.call(200, "POST" + PLAN + "/sites/dc2/readings");
    api.call(200, "POST /api/v1/doctor");
    api.call(201, "POST /api/v1/tokens", "{'name':'ci','role':'viewer','plans':['erp-*']}");
    api.call(409, "POST /api/v1/tokens", "{'name':'ci','role':'viewer'}");
    for (String role : List.of("'root'", "2", "'2'")) {
      api.call(422, "POST /api/v1/tokens", "{'name':'ci','role':" + role + "}");
    }
    api.call(200, "GET /api/v1/tokens");
    api.call(200, "POST /api/v1/tokens/revoke", "{'name':'ci'}");
    api.call(404, "POST /api/v1/tokens/revoke", "{'name':'nobody'}");
    api.call(200, "POST" + PLAN + "/sites/dc2/standby", "{'dry_run':true}");
    api.call(200, "POST" + PLAN + "/failover", "{'to':'dc2','dry_run':true}");
    api.call(200, "POST" + PLAN + "/restart", "{'site':'dc2','dry_run':true}");
    api.call(409, "POST" + PLAN + "/restart");
    api.call(200, "POST" + EVACUATIONS, "{'from':'dc1','to':'dc2','dry_run':true}");
    api.call(409, "POST" + PLAN + "/drill", "{'site':'dc1'}");
    finish("/drill", "{'keep_seconds':600}");
    look();
    finish("/drill/cancel", "{}");
    finish("/pause", "{'seconds':600}");
    look();
    finish("/resume", "");
    finish("/sites/dc2/check", "{'level':1}");
    finish("/sites/dc2/fence", "{'reason':'a drill','tag':'q1'}");
    finish("/sites/dc2/prepare", "{'seconds':0}");
    cluster.createFlagFile("dc1.db.fence-fails");
    api.call(202, "POST" + PLAN + "/failover", "{'to':'dc2'}");
    cluster.awaitOutput("status erp", "BLOCKED");
    look();
    finish("/abort", "");
    cluster.awaitReady();
  }

  private void evacuateADarkSite() throws IOException {
    cluster.awaitOutput("status erp", "self-fence: armed");
    cluster.createFlagFile("dc1.dark");
    JsonNode begun = api.call(202, "POST" + EVACUATIONS, "{'from':'dc1','to':'dc2'}");
    String evacuation = EVACUATIONS + "/" + begun.path("operation").asString();
    cluster.awaitOutput("status erp -o json", "AWAITING_SELF_FENCE");
    api.call(200, "GET" + evacuation);
    api.call(202, "POST" + evacuation + "/cancel");
    finish("/sites/dc1/attest", "{'reason':'it burns'}");
    look();
  }

  private void changeTheRepository() throws Exception {
    String replaced = PLAN_FILE.replace("[dc1, db]", "[dc1, new]");
    String moved = replaced + "move: {to: dc1, from_generation: 1}\n";
    assertThat(api.call(200, "POST /api/v1/dry-runs", zip(moved)).body()).contains("HELD");
    String commit = cluster.commit(replaced, true);
    api.call(202, "POST /api/v1/webhook", new byte[0], "X-Gitlab-Token", "sesame");
    cluster.awaitOutput("status -o json", "fenceline approve");
    api.call(202, "POST /api/v1/source/approve", "{'commit':'" + commit + "'}");
    cluster.awaitOutput("status erp", "fenceline approve erp");
    api.call(200, "GET" + PLAN + "/held-change");
    api.call(202, "POST" + PLAN + "/approve");
    finish("/sites/dc1/decommission", "{'reason':'it burnt down','release_networks':[]}");
    look();
  }

  private void restore() {
    byte[] backup = api.call(200, "GET /api/v1/backup").asString().getBytes(UTF_8);
    api.call(409, "POST /api/v1/restore", backup);
    api.call(200, "POST /api/v1/restore?force=true", backup);
    cluster.awaitOutput("status erp", "FROZEN");
    api.call(503, "GET" + PLAN + "/lease?site=dc2");
    api.call(200, "POST" + PLAN + "/recover", "{'owner':'dc2','dry_run':true}");
    look();
  }

  private void finish(String command, String body) {
    String id = api.call(202, "POST" + PLAN + command, body).path("operation").asString();
    await()
        .atMost(Duration.ofMinutes(2))
        .until(
            () ->
                api.call(200, "GET" + PLAN + "/history?operation=" + id)
                    .findValuesAsString("event")
                    .contains("COMPLETED"));
  }

  private static byte[] zip(String plan) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      zip.putNextEntry(new ZipEntry("plans/erp.yaml"));
      zip.write(plan.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }
}
