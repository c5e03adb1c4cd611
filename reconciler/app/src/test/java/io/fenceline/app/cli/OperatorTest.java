package io.fenceline.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.app.client.Exit;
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
class OperatorTest {
  @TempDir Path directory;
  private Estate estate;

  @BeforeEach
  void start() throws Exception {
    estate = new Estate(directory);
    estate.start("n1");
    estate.awaitReady();
  }

  @AfterEach
  void stop() {
    estate.close();
  }

  @Test
  void aFailoverIsShownStepByStepAndMovesTheLease() {
    assertThat(estate.type("failover erp --to dc2 --dry-run").expect(Exit.DONE).out())
        .contains("Dry run", "dc1/db");
    estate.type("lease erp --site dc1").expect(Exit.DONE);
    assertThat(estate.type("failover erp --to dc2 --expected-generation 7").expect(Exit.NO).out())
        .containsSubsequence("Refused", "generation 1, not 7", "next: fenceline status erp");

    assertThat(
            estate.type("failover erp --to dc2 --planned --reason @night").expect(Exit.DONE).out())
        .containsSubsequence("STARTED", "REVOKED", "FENCED", "GRANTED", "COMPLETED", "owner dc2");
    estate.type("lease erp --site dc1").expect(Exit.NO);
    estate.type("lease erp --site dc2").expect(Exit.DONE);
    estate.type("lease erp --site dc9").expect(Exit.COULD_NOT_RUN);
    assertThat(estate.type("history erp").out()).contains("oncall").containsOnlyOnce("(@night)");
    assertThat(estate.type("history erp --limit 2 -o json").json().path("items")).hasSize(2);
    assertThat(estate.type("status").out()).containsPattern("erp +ACTIVE +dc2 +2 ");
  }

  @Test
  void aBlockedFailoverSaysHowToGoOnAndThatCommandWorks() throws IOException {
    estate.set("dc1.dark");
    estate.type("failover erp --to dc2 --dry-run").expect(Exit.BLOCKED);
    String blocked = estate.type("failover erp --to dc2").expect(Exit.BLOCKED).out();
    estate.type("failover erp --to dc2").expect(Exit.BLOCKED);

    Matcher suggested = Pattern.compile("fenceline (attest .*)").matcher(blocked);
    assertThat(suggested.find()).as(blocked).isTrue();
    assertThat(estate.type(suggested.group(1)).expect(Exit.DONE).out())
        .containsSubsequence("ATTESTED", "GRANTED", "COMPLETED", "Attention", "dc1 owes a fence")
        .doesNotContain("REVOKED");
    estate.type("fence erp --site dc1").expect(Exit.FAILED);
    estate.clear("dc1.dark");
    estate.type("fence erp --site dc1").expect(Exit.DONE);
    estate.type("standby erp --site dc1 --dry-run").expect(Exit.DONE);
    estate.type("standby erp --site dc1").expect(Exit.DONE);
  }

  @Test
  void keepWaitingStaysThroughABlockAndReportsAnAbortAsFailure() throws IOException {
    estate.set("dc1.db.fence-fails");
    var waiting =
        CompletableFuture.supplyAsync(
            () -> estate.type("failover erp --to dc2 --keep-waiting -o json"));
    estate.awaitOutput("status erp", "BLOCKED");
    estate.type("abort erp").expect(Exit.DONE);
    JsonNode result = waiting.join().expect(Exit.FAILED).json();
    assertThat(result.path("steps").findValuesAsString("event"))
        .containsSubsequence("BLOCKED", "FAILED");
  }

  @Test
  void aStuckPromotionIsBlockedToo() throws IOException {
    estate.set("dc2.db.unfence-fails");
    assertThat(estate.type("failover erp --to dc2").expect(Exit.BLOCKED).out())
        .contains("PROMOTING", "not unfenced");
  }

  @Test
  void marksAndPausesShowInTheStatusUntilTheyAreEnded() {
    estate.type("pause erp --seconds 600").expect(Exit.DONE);
    estate.type("prepare erp --site dc2 --seconds 600 --reason disks").expect(Exit.DONE);
    assertThat(estate.type("status erp").out())
        .contains("paused by oncall", "prepared by oncall: disks");
    assertThat(estate.type("resume erp --no-wait").expect(Exit.DONE).out()).contains("(op-");
    estate.type("prepare erp --site dc2 --seconds 0").expect(Exit.DONE);
    assertThat(estate.type("check erp --site dc2").expect(Exit.DONE).out())
        .contains("dc2 reads FENCED")
        .doesNotContain("Attention");
    estate.type("recover erp --owner dc2").expect(Exit.NO);
    estate.type("approve erp").expect(Exit.NO);
  }

  @Test
  void aBadCommitAndARewrittenHistoryShowInTheStatus() throws Exception {
    String rewritten = estate.commit(Estate.PLAN + "# squashed\n", true).substring(0, 10);
    estate.awaitOutput("status", "next: fenceline approve --commit " + rewritten);
    estate.type("approve --commit " + rewritten).expect(Exit.DONE);
    estate.awaitOutput("status", "accepted commit " + rewritten);

    estate.commit(Estate.PLAN + "colour: red\n", false);
    estate.awaitOutput("status", "is refused, and changes nothing", "plans/erp.yaml:17:1");
  }

  @Test
  void tokensWorkFromTheMomentTheyAreMadeUntilTheyAreRevoked() throws IOException {
    String file = "--tokens=" + directory.resolve("tokens");
    String secret =
        estate.run("token", "create", "grafana", "--role", "viewer", file).expect(Exit.DONE).out();
    Path saved =
        Files.writeString(directory.resolve("saved"), "\uFEFF# mine\r\n" + secret.strip() + "\r\n");
    String viewer = "--token-file=" + saved;
    estate.run("status", viewer).expect(Exit.DONE);
    assertThat(estate.run("pause", "erp", viewer).expect(Exit.COULD_NOT_RUN).err())
        .contains("needs the role operator");
    assertThat(estate.run("token", "list", file).out()).containsPattern("grafana +viewer");
    estate.run("token", "revoke", "grafana", file).expect(Exit.DONE);
    estate.run("status", viewer).expect(Exit.COULD_NOT_RUN);
  }
}
