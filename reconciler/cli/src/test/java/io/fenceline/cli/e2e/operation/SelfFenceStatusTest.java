package io.fenceline.cli.e2e.operation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.server.wiring.NodeServer;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What an operator sees of self-fencing, on a real node. */
@Timeout(300)
public class SelfFenceStatusTest {
  private static final String SWITCH =
      "      - {name: dog, role: deadman, driver: exec, with: {command: switch, args: [%s, dog], expires_seconds: 20}}\n";
  public static final String BACKED =
      TestCluster.PLAN
          .replace("  dc2:\n", SWITCH.formatted("dc1") + "  dc2:\n")
          .replace(
              "fencing: {",
              SWITCH.formatted("dc2")
                  + "fencing: {self_fence: {enabled: true, backs_failover: true}, ");

  @Test
  void theStatusAndTheMetricsFollowTheSwitch(@TempDir Path directory) throws Exception {
    try (TestCluster cluster = new TestCluster(directory)) {
      cluster.commit(BACKED, false);
      NodeServer node = cluster.start("n1");
      cluster.awaitOutput(
          "status erp",
          "self-fence: armed after 60 s, with a dead-man switch of 20 s; a failover without proof waits 106 s",
          "dead-man switch");
      assertThat(cluster.metrics(node))
          .contains("fenceline_self_fence_armed{plan=\"erp\"} 1.0")
          .contains("fenceline_deadman_renewals_failed_total{plan=\"erp\"} 0.0");

      cluster.createFlagFile("dc1.dog.renew-fails");
      await()
          .atMost(Duration.ofMinutes(2))
          .untilAsserted(
              () ->
                  assertThat(cluster.metrics(node))
                      .containsPattern("renewals_failed_total\\S+ [1-9]"));

      cluster.runLine("pause erp").expect(Exit.DONE);
      cluster.awaitOutput("status erp", "self-fence: not armed");
      assertThat(cluster.metrics(node)).contains("fenceline_self_fence_armed{plan=\"erp\"} 0.0");
      assertThat(directory.resolve("dc1.dog")).doesNotExist();

      cluster.runLine("resume erp").expect(Exit.DONE);
      cluster.awaitOutput("status erp", "with a dead-man switch of 20 s", "Ready to fail over");
      assertThat(directory.resolve("dc1.dog")).exists();
      node.close();
      assertThat(directory.resolve("dc1.dog")).as("the switch after a clean stop").doesNotExist();
    }
  }
}
