package io.fenceline.cli.e2e.operation;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The client commands against a real node. */
@Timeout(120)
class OperatorCommandsTest {
  @TempDir Path directory;
  private TestCluster cluster;

  @BeforeEach
  void start() throws Exception {
    cluster = new TestCluster(directory);
    cluster.start("n1");
    cluster.awaitReady();
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void aFailoverIsShownStepByStepAndMovesTheLease() {
    assertThat(cluster.runLine("failover erp --to dc2 --dry-run").expect(Exit.DONE).out())
        .contains("Dry run", "dc1/db");
    cluster.runLine("lease erp --site dc1").expect(Exit.DONE);
    assertThat(
            cluster.runLine("failover erp --to dc2 --expected-generation 7").expect(Exit.NO).out())
        .containsSubsequence("Refused", "generation 1, not 7", "next: fenceline status erp");

    assertThat(
            cluster
                .runLine("failover erp --to dc2 --planned --reason @night")
                .expect(Exit.DONE)
                .out())
        .containsSubsequence("STARTED", "REVOKED", "FENCED", "GRANTED", "COMPLETED", "owner dc2");
    cluster.runLine("lease erp --site dc1").expect(Exit.NO);
    cluster.runLine("lease erp --site dc2").expect(Exit.DONE);
    cluster.runLine("lease erp --site dc9").expect(Exit.COULD_NOT_RUN);
    assertThat(cluster.runLine("history erp").out())
        .contains("oncall")
        .containsOnlyOnce("(@night)");
    assertThat(cluster.runLine("history erp --limit 2 -o json").json().path("items")).hasSize(2);
    assertThat(cluster.runLine("status").out())
        .containsPattern("erp +yes, at dc2 +ACTIVE +dc2 +2 ");
  }

  @Test
  void aBlockedFailoverSaysHowToGoOnAndThatCommandWorks() throws IOException {
    cluster.createFlagFile("dc1.dark");
    cluster.runLine("failover erp --to dc2 --dry-run").expect(Exit.BLOCKED);
    String blocked = cluster.runLine("failover erp --to dc2").expect(Exit.BLOCKED).out();
    cluster.runLine("failover erp --to dc2").expect(Exit.BLOCKED);

    Matcher suggested = Pattern.compile("fenceline (attest .*)").matcher(blocked);
    assertThat(suggested.find()).as(blocked).isTrue();
    assertThat(cluster.runLine(suggested.group(1)).expect(Exit.DONE).out())
        .containsSubsequence("ATTESTED", "GRANTED", "COMPLETED", "Attention", "dc1 owes a fence")
        .doesNotContain("REVOKED");
    cluster.runLine("fence erp --site dc1").expect(Exit.FAILED);
    cluster.deleteFlagFile("dc1.dark");
    cluster.runLine("fence erp --site dc1").expect(Exit.DONE);
    cluster.runLine("standby erp --site dc1 --dry-run").expect(Exit.DONE);
    cluster.runLine("standby erp --site dc1").expect(Exit.DONE);
  }

  @Test
  void keepWaitingStaysThroughABlockAndReportsAnAbortAsFailure() throws IOException {
    cluster.createFlagFile("dc1.db.fence-fails");
    var waiting =
        CompletableFuture.supplyAsync(
            () -> cluster.runLine("failover erp --to dc2 --keep-waiting -o json"));
    cluster.awaitOutput("status erp", "BLOCKED");
    cluster.runLine("abort erp").expect(Exit.DONE);
    JsonNode result = waiting.join().expect(Exit.FAILED).json();
    assertThat(result.path("steps").findValuesAsString("event"))
        .containsSubsequence("BLOCKED", "FAILED");
  }

  @Test
  void aHealthyPairIsShownAsPrimaryAndStandbyWithNoFenceState() {
    cluster.awaitOutput("status erp", "erp: Serving at dc1");
    assertThat(cluster.runLine("status erp").out())
        .startsWith("erp: Serving at dc1\n")
        .containsPattern("dc1 +primary\n")
        .containsPattern("dc2 +standby, ready\n")
        .doesNotContain("FENCED", "HEALTHY");
  }

  @Test
  void noScreenOfABlackoutRepeatsItsCause() throws IOException {
    String cause = "exited 75";
    cluster.createFlagFile("dc1.dark");
    cluster.awaitOutput("status erp", "erp: MAY NOT BE SERVING: the primary, dc1,");
    assertThat(cluster.runLine("status erp").out()).containsOnlyOnce(cause);

    assertThat(cluster.runLine("failover erp --to dc2").expect(Exit.BLOCKED).out())
        .contains("erp: NOT SERVING: the failover to dc2 is blocked")
        .containsOnlyOnce(cause);
    assertThat(cluster.runLine("status erp").out()).containsOnlyOnce(cause);
    assertThat(cluster.runLine("status").out()).containsPattern("erp +NO +BLOCKED");

    cluster.runLine("attest erp --site dc1 --reason fire").expect(Exit.DONE);
    assertThat(cluster.runLine("status erp").out())
        .startsWith("erp: Serving at dc2\n")
        .containsPattern("dc1 +UNKNOWN, owes a fence")
        .containsOnlyOnce(cause)
        .containsOnlyOnce("- dc1 owes a fence");
    assertThat(cluster.runLine("fence erp --site dc1").expect(Exit.FAILED).out())
        .containsOnlyOnce(cause);
  }

  @Test
  void aStuckPromotionIsBlockedToo() throws IOException {
    cluster.createFlagFile("dc2.db.unfence-fails");
    assertThat(cluster.runLine("failover erp --to dc2").expect(Exit.BLOCKED).out())
        .contains(
            "erp: NOT SERVING: the promotion of dc2 is stuck",
            "PROMOTING",
            "dc2 could not be promoted")
        .containsOnlyOnce("exited 1")
        .doesNotContain("HEALTHY");
  }

  @Test
  void marksAndPausesShowInTheStatusUntilTheyAreEnded() {
    cluster.runLine("pause erp --seconds 600").expect(Exit.DONE);
    cluster.runLine("prepare erp --site dc2 --seconds 600 --reason disks").expect(Exit.DONE);
    assertThat(cluster.runLine("status erp").out())
        .contains("paused by oncall", "prepared by oncall: disks");
    assertThat(cluster.runLine("resume erp --no-wait").expect(Exit.DONE).out()).contains("(op-");
    cluster.runLine("prepare erp --site dc2 --seconds 0").expect(Exit.DONE);
    assertThat(cluster.runLine("check erp --site dc2").expect(Exit.DONE).out())
        .contains("dc2 reads FENCED")
        .doesNotContain("Attention");
    cluster.runLine("recover erp --owner dc2").expect(Exit.NO);
    cluster.runLine("approve erp").expect(Exit.NO);
  }

  @Test
  void aBadCommitAndARewrittenHistoryShowInTheStatus() throws Exception {
    String rewritten = cluster.commit(TestCluster.PLAN + "# squashed\n", true).substring(0, 10);
    cluster.awaitOutput("status", "fenceline approve --commit " + rewritten);
    assertThat(cluster.runLine("status").out()).containsOnlyOnce("fenceline approve");
    cluster.runLine("approve --commit " + rewritten).expect(Exit.DONE);
    cluster.awaitOutput("status", "accepted commit " + rewritten);

    cluster.commit(TestCluster.PLAN + "colour: red\n", false);
    cluster.awaitOutput("status", "is refused, and changes nothing", "plans/erp.yaml:17:1");
  }

  @Test
  void tokensWorkFromTheMomentTheyAreMadeUntilTheyAreRevoked() throws IOException {
    String file = "--tokens=" + directory.resolve("tokens");
    String secret =
        cluster.run("token", "create", "grafana", "--role", "viewer", file).expect(Exit.DONE).out();
    Path saved =
        Files.writeString(directory.resolve("saved"), "\uFEFF# mine\r\n" + secret.strip() + "\r\n");
    String viewer = "--token-file=" + saved;
    cluster.run("status", viewer).expect(Exit.DONE);
    assertThat(cluster.run("pause", "erp", viewer).expect(Exit.COULD_NOT_RUN).err())
        .contains("needs the role operator");
    assertThat(cluster.run("token", "list", file).out()).containsPattern("grafana +viewer");
    cluster.run("token", "revoke", "grafana", file).expect(Exit.DONE);
    cluster.run("status", viewer).expect(Exit.COULD_NOT_RUN);
  }
}
