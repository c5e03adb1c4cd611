package io.fenceline.app.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.app.client.Exit;
import io.fenceline.app.serve.Server;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What an operator sees of self-fencing, on a real node. */
@Timeout(300)
class SelfFenceStatusTest {
  private static final String SWITCH =
      "      - {name: dog, role: deadman, driver: exec, with: {command: switch, args: [%s, dog], expires_seconds: 20}}\n";
  static final String BACKED =
      Estate.PLAN
          .replace("  dc2:\n", SWITCH.formatted("dc1") + "  dc2:\n")
          .replace(
              "fencing: {",
              SWITCH.formatted("dc2")
                  + "fencing: {self_fence: {enabled: true, backs_failover: true}, ");

  @Test
  void theStatusAndTheMetricsFollowTheSwitch(@TempDir Path directory) throws Exception {
    try (Estate estate = new Estate(directory)) {
      estate.commit(BACKED, false);
      Server node = estate.start("n1");
      estate.awaitOutput(
          "status erp",
          "self-fence: armed after 60 s, with a switch of 20 s; a failover without proof waits 106 s",
          "dead-man switch");
      assertThat(estate.metrics(node))
          .contains("fenceline_self_fence_armed{plan=\"erp\"} 1.0")
          .contains("fenceline_deadman_renewals_failed_total{plan=\"erp\"} 0.0");

      estate.set("dc1.dog.renew-fails");
      await()
          .atMost(Duration.ofMinutes(2))
          .untilAsserted(
              () ->
                  assertThat(estate.metrics(node))
                      .containsPattern("renewals_failed_total\\S+ [1-9]"));

      estate.type("pause erp").expect(Exit.DONE);
      estate.awaitOutput("status erp", "self-fence: not armed");
      assertThat(estate.metrics(node)).contains("fenceline_self_fence_armed{plan=\"erp\"} 0.0");
      assertThat(directory.resolve("dc1.dog")).doesNotExist();

      estate.type("resume erp").expect(Exit.DONE);
      estate.awaitOutput("status erp", "with a switch of 20 s", "Ready to fail over");
      assertThat(directory.resolve("dc1.dog")).exists();
      node.close();
      assertThat(directory.resolve("dc1.dog")).as("the switch after a clean stop").doesNotExist();
    }
  }
}
