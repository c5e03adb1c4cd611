package io.fenceline.cli.e2e.operation;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.server.wiring.NodeServer;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DecommissionTest {
  private static final String PLAN =
      TestCluster.PLAN
          .replace("  dc1:\n", "  dc1:\n    networks: [192.0.2.0/25]\n    replicas: []\n")
          .replace("role: shield,", "role: shield, ports: [5432],");

  @TempDir Path directory;

  @Test
  void aDestroyedSiteRaisesNoAlarmAndCanLeaveThePlan() throws Exception {
    try (TestCluster cluster = new TestCluster(directory)) {
      cluster.commit(PLAN, false);
      NodeServer node = cluster.start("n1");
      cluster.awaitReady();
      cluster.runLine("decommission erp --site dc1 --reason fire").expect(Exit.NO);
      cluster.createFlagFile("dc1.dark");
      cluster.runLine("failover erp --to dc2 --attest dc1 --reason fire").expect(Exit.DONE);
      cluster.awaitOutput("status erp", "DEGRADED", "fenceline decommission erp --site dc1");
      assertThat(cluster.metrics(node)).contains("fenceline_debt_age_seconds");
      assertThat(cluster.runLine("doctor").expect(Exit.NO).out()).contains("DEVICE_SILENT");

      assertThat(cluster.runLine("decommission erp --site dc1").expect(Exit.COULD_NOT_RUN).err())
          .contains("--reason is required");
      cluster.runLine("decommission --all --site dc1 --reason gutted --tag fire").expect(Exit.DONE);

      cluster.awaitOutput("status erp", "decommissioned", "no other site");
      assertThat(cluster.runLine("status erp").out()).doesNotContain("DEGRADED");
      assertThat(fencingHealth(cluster)).isEqualTo("HEALTHY");
      assertThat(
              cluster.runLine("status erp -o json").json().at("/sites/dc1/owes_fence").asBoolean())
          .isTrue();
      assertThat(cluster.metrics(node))
          .contains("fenceline_sites_decommissioned 1", "fenceline_debts 0")
          .doesNotContain("fenceline_debt_age_seconds", "code=\"SITE_DOWN\"");
      assertThat(cluster.runLine("doctor").expect(Exit.DONE).out()).contains("NOTE DECOMMISSIONED");
      assertThat(cluster.runLine("report --tag fire").expect(Exit.DONE).out())
          .containsSubsequence("### Attestations", "will never return", "Why: gutted");
      assertThat(
              cluster.runLine("decommission --all --site dc1 --reason x").expect(Exit.DONE).out())
          .contains("dc1 is already decommissioned");

      String alone =
          PLAN.replaceFirst("(?s)  dc1:.*?  dc2:", "  dc2:").replace("owner: dc1", "owner: dc2");
      String commit = cluster.commit(alone, false);
      cluster.awaitOutput("status erp", "commit " + commit.substring(0, 10), "no other site");
      assertThat(fencingHealth(cluster)).isEqualTo("HEALTHY");

      String release = "decommission erp --site dc1 --reason reused --release-network ";
      assertThat(cluster.runLine(release + "192.0.2.1/25").expect(Exit.COULD_NOT_RUN).err())
          .contains("host bits set");
      assertThat(cluster.runLine(release + "192.0.2.0/25").expect(Exit.DONE).out())
          .contains("no longer block 192.0.2.0/25");
    }
  }

  private static String fencingHealth(TestCluster cluster) {
    return cluster.runLine("status erp -o json").json().path("fencing_health").asString();
  }
}
