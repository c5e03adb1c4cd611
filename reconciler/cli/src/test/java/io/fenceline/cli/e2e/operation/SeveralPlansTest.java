package io.fenceline.cli.e2e.operation;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.model.access.TokenRole;
import io.fenceline.server.auth.TokenFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Commands on several plans, against a real node. */
@Timeout(120)
class SeveralPlansTest {
  @TempDir Path directory;
  private TestCluster cluster;

  @BeforeEach
  void start() throws Exception {
    cluster = new TestCluster(directory);
    cluster.commit(
        String.join(
            "---\n",
            cluster.planWithOwnDevices("crm", "{tier: gold}"),
            cluster.planWithOwnDevices("erp", "{tier: gold, team: finance}"),
            cluster.planWithOwnDevices("hr", "{tier: silver}"),
            cluster.planWithOwnDevices("wiki", "{}").replace("dc1", "dc3")),
        false);
    cluster.start("n1");
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThat(
                        cluster
                            .runLine("status -o json")
                            .json()
                            .findValuesAsString("can_fail_over"))
                    .containsExactly("true", "true", "true", "true"));
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void statusPauseAndResumeTouchOnlyWhatIsSelected() throws IOException {
    assertThat(cluster.runLine("status -l tier=gold,team!=finance").expect(Exit.DONE).out())
        .contains("crm ")
        .doesNotContain("erp ", "hr ", "wiki ");
    assertThat(cluster.runLine("status erp").out()).contains("labels: team=finance,tier=gold");
    for (String command : new String[] {"status", "pause", "resume", "report --since 1h"}) {
      assertThat(cluster.runLine(command + " -l tier=glod").expect(Exit.COULD_NOT_RUN).err())
          .contains("no plan matches tier=glod", "tier=gold|silver, team=finance");
    }

    cluster.runLine("pause crm --seconds 60").expect(Exit.DONE);
    cluster.runLine("pause erp").expect(Exit.DONE);
    // A pause that would end too soon is renewed, and an endless one is not cut short.
    assertThat(results("pause -l tier --seconds 600 --tag works", Exit.DONE))
        .isEqualTo(Map.of("crm", "DONE", "erp", "SKIPPED", "hr", "DONE"));
    assertThat(cluster.runLine("status crm -o json").json().path("pause_remaining_seconds").asInt())
        .isGreaterThan(60);
    assertThat(cluster.runLine("report --tag works -o json").json().findValuesAsString("plan"))
        .contains("crm", "hr")
        .doesNotContain("erp");

    String secret = new TokenFile(directory.resolve("tokens")).create("looker", TokenRole.VIEWER);
    Path viewer = Files.writeString(directory.resolve("viewer"), secret);
    assertThat(
            cluster.runLine("resume --all --token-file " + viewer).expect(Exit.COULD_NOT_RUN).out())
        .contains("needs the role operator", "4 plans: 1 skipped, 3 not run.");
    assertThat(cluster.runLine("resume --all --parallel 1").expect(Exit.DONE).out())
        .containsPattern("wiki +skipped +it is not paused")
        .contains("4 plans: 3 done, 1 skipped.");
    assertThat(cluster.runLine("status --all -o json").json().findValuesAsString("paused"))
        .containsOnly("false");
  }

  @Test
  void standbyGoesOnPastARefusalAndSkipsWhereItDoesNotApply() throws IOException {
    cluster.createFlagFile("crm-dc1.dark");
    cluster.runLine("failover crm --to dc2 --attest dc1 --reason dark").expect(Exit.DONE);
    cluster.createFlagFile("erp-dc1.db.ready-fails");
    cluster.runLine("failover erp --to dc2").expect(Exit.DONE);
    cluster.awaitOutput("status erp", "dc1 is not ready");

    assertThat(cluster.runLine("standby --all --site dc1 --dry-run").expect(Exit.NO).out())
        .containsPattern("hr +skipped +dc1 owns it")
        .containsPattern("wiki +skipped +it has no site dc1")
        .containsSubsequence("crm:", "Would be refused", "next: fenceline fence crm", "erp:")
        .contains("Nothing was changed");
    assertThat(cluster.runLine("history erp").out()).doesNotContain("to standby");

    // The site becomes ready only through the operation.
    var mended =
        CompletableFuture.supplyAsync(
            () -> results("standby --all --site dc1 --parallel 1", Exit.NO));
    cluster.awaitOutput("history erp", "returning dc1 to standby");
    cluster.deleteFlagFile("erp-dc1.db.ready-fails");
    assertThat(mended.join())
        .isEqualTo(Map.of("crm", "REFUSED", "erp", "DONE", "hr", "SKIPPED", "wiki", "SKIPPED"));

    assertThat(cluster.runLine("standby -l team --site dc1").expect(Exit.DONE).out())
        .contains("dc1 is already a ready standby");
    assertThat(cluster.runLine("standby --all --site dc9").expect(Exit.COULD_NOT_RUN).err())
        .contains("no selected plan has a site dc9; they have dc1, dc2, dc3");
  }

  private Map<String, String> results(String line, Exit exit) {
    return cluster
        .runLine(line + " -o json")
        .expect(exit)
        .json()
        .path("items")
        .valueStream()
        .collect(
            toMap(item -> item.path("plan").asString(), item -> item.path("result").asString()));
  }
}
