package io.fenceline.cli.e2e.operation;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Evacuations from the command line, against a real node. */
@Timeout(120)
class EvacuateTest {
  @TempDir Path directory;

  private static String plan(String name, String more) {
    return TestCluster.PLAN
            .replace("name: erp", "name: " + name)
            .replaceAll("args: \\[(dc\\d), ", "args: [$1, " + name + "-")
        + more
        + "\n---\n";
  }

  @Test
  void aBlockedEvacuationSaysHowToGoOnAndRunningItAgainFinishes() throws Exception {
    try (TestCluster cluster = new TestCluster(directory)) {
      cluster.createFlagFile("dc2.erp-db");
      cluster.createFlagFile("dc2.auth-db");
      cluster.commit(
          plan("erp", "depends_on: [auth]") + plan("auth", "labels: {tier: gold}"), false);
      cluster.start("n1");
      cluster.awaitReady();
      cluster.awaitOutput("status auth", "Ready to fail over");

      assertThat(cluster.runLine("evacuate dc9 --to dc2").expect(Exit.COULD_NOT_RUN).err())
          .contains("no plan has a site or zone named dc9");
      assertThat(
              cluster.runLine("evacuate dc1 --to dc2 -l tier=tin").expect(Exit.COULD_NOT_RUN).err())
          .contains("matches tier=tin");
      assertThat(cluster.runLine("evacuate dc1 --to dc1").expect(Exit.COULD_NOT_RUN).err())
          .contains("--to must not be the site that is evacuated");
      for (String attest : List.of("--attest dc2", "--attest dc1 --planned")) {
        assertThat(
                cluster
                    .runLine("evacuate dc1 --to dc2 --reason fire " + attest)
                    .expect(Exit.COULD_NOT_RUN)
                    .err())
            .contains("--attest cannot name the destination");
      }
      assertThat(
              cluster
                  .runLine("evacuate dc1 --to dc2 --dry-run --accept-unknown-loss")
                  .expect(Exit.DONE)
                  .out())
          .containsPattern("(?s)Dry run.*2 ready.*1 +auth +- +ready.*2 +erp +- +ready");
      assertThat(cluster.runLine("evacuate dc1 --to dc2 --max-loss-bytes 0").expect(Exit.NO).out())
          .contains("lag is unknown", "fenceline failover auth --to dc2 --accept-data-loss");

      cluster.createFlagFile("dc1.dark");
      assertThat(cluster.runLine("evacuate dc1 --to dc2").expect(Exit.BLOCKED).out())
          .contains("auth: blocked, revoked", "erp depends on auth", "--attest dc1 --reason TEXT");
      String id = cluster.runLine("evacuations -o json").json().at("/items/0/operation").asString();
      cluster.runLine("evacuate dc1 --to dc2 -l tier=gold").expect(Exit.NO);
      cluster.runLine("evacuations " + id + " --cancel --reason rethink").expect(Exit.DONE);
      assertThat(cluster.runLine("evacuations " + id + " --follow").expect(Exit.FAILED).out())
          .contains("CANCELLED (cancelled by oncall: rethink)");

      JsonNode done =
          cluster
              .runLine("evacuate dc1 --to dc2 --attest dc1 --reason fire --tag drill -o json")
              .expect(Exit.DONE)
              .json();
      assertThat(done.at("/counts/MOVED").asInt()).isEqualTo(2);
      assertThat(done.path("result").asString()).isEqualTo("DONE");
      assertThat(
              cluster
                  .runLine("history erp -o json --operation " + done.path("operation").asString())
                  .out())
          .contains("GRANTED", "drill");
      cluster.runLine("lease erp --site dc2").expect(Exit.DONE);
      assertThat(cluster.runLine("evacuate dc1 --to dc2").expect(Exit.DONE).out())
          .contains("no plan was left to move");
    }
  }
}
