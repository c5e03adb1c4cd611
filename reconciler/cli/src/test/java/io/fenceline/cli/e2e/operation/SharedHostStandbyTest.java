package io.fenceline.cli.e2e.operation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One command brings back every plan of a host that was switched off. */
@Tag("long")
@Timeout(180)
class SharedHostStandbyTest {
  private static final List<String> PLANS = List.of("crm", "erp", "hr");
  private static final String HOST =
      """
      apiVersion: fenceline/v1
      kind: Device
      name: rack
      driver: exec
      layer: power
      run_on: leader
      with: {command: switch, args: [rack, power]}
      """;

  @ParameterizedTest
  @ValueSource(ints = {1, 16})
  void whateverTheBound(int parallel, @TempDir Path directory) throws Exception {
    try (TestCluster cluster = new TestCluster(directory)) {
      StringBuilder files = new StringBuilder(HOST);
      for (String plan : PLANS) {
        files
            .append("---\n")
            .append(
                cluster
                    .planWithOwnDevices(plan, "{}")
                    .replace("  dc2:\n", "      - {name: host, device: rack}\n  dc2:\n"));
      }
      cluster.commit(files.toString(), false);
      cluster.start("n1");
      for (String plan : PLANS) {
        cluster.awaitOutput("status " + plan, "Ready to fail over");
      }
      for (String plan : PLANS) {
        cluster.createFlagFile(plan + "-dc1.dark");
        cluster.createFlagFile(plan + "-dc1.db.ready-fails");
        cluster.runLine("failover " + plan + " --to dc2 --no-wait").expect(Exit.DONE);
      }
      for (String plan : PLANS) {
        cluster.awaitOutput("status " + plan, "ACTIVE, owner dc2");
      }
      assertThat(directory.resolve("rack.power")).exists();

      var standby =
          CompletableFuture.supplyAsync(
              () -> cluster.runLine("standby --all --site dc1 --parallel " + parallel));
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> standby.isDone() || !Files.exists(directory.resolve("rack.power")));
      for (String plan : PLANS) {
        cluster.deleteFlagFile(plan + "-dc1.dark");
        cluster.deleteFlagFile(plan + "-dc1.db.ready-fails");
      }

      assertThat(standby.join().expect(Exit.DONE).out()).contains("3 plans: 3 done.");
      assertThat(directory.resolve("rack.power")).doesNotExist();
    }
  }
}
