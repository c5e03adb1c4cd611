package io.fenceline.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.app.client.Exit;
import io.fenceline.app.serve.Server;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DecommissionTest {
  private static final String PLAN =
      Estate.PLAN
          .replace("  dc1:\n", "  dc1:\n    networks: [192.0.2.0/25]\n    replicas: []\n")
          .replace("role: shield,", "role: shield, ports: [5432],");

  @TempDir Path directory;

  @Test
  void aDestroyedSiteRaisesNoAlarmAndCanLeaveThePlan() throws Exception {
    try (Estate estate = new Estate(directory)) {
      estate.commit(PLAN, false);
      Server node = estate.start("n1");
      estate.awaitReady();
      estate.type("decommission erp --site dc1 --reason fire").expect(Exit.NO);
      estate.set("dc1.dark");
      estate.type("failover erp --to dc2 --attest dc1 --reason fire").expect(Exit.DONE);
      estate.awaitOutput("status erp", "DEGRADED", "fenceline decommission erp --site dc1");
      assertThat(estate.metrics(node)).contains("fenceline_debt_age_seconds");
      assertThat(estate.type("doctor").expect(Exit.NO).out()).contains("DEVICE_SILENT");

      assertThat(estate.type("decommission erp --site dc1").expect(Exit.COULD_NOT_RUN).err())
          .contains("--reason is required");
      estate.type("decommission --all --site dc1 --reason gutted --tag fire").expect(Exit.DONE);

      estate.awaitOutput("status erp", "HEALTHY", "decommissioned", "no other site");
      assertThat(estate.type("status erp -o json").json().at("/sites/dc1/owes_fence").asBoolean())
          .isTrue();
      assertThat(estate.metrics(node))
          .contains("fenceline_sites_decommissioned 1", "fenceline_debts 0")
          .doesNotContain("fenceline_debt_age_seconds", "code=\"SITE_DOWN\"");
      assertThat(estate.type("doctor").expect(Exit.DONE).out()).contains("NOTE DECOMMISSIONED");
      assertThat(estate.type("report --tag fire").expect(Exit.DONE).out())
          .containsSubsequence("### Attestations", "will never return", "Why: gutted");
      assertThat(estate.type("decommission --all --site dc1 --reason x").expect(Exit.DONE).out())
          .contains("dc1 is already decommissioned");

      String alone =
          PLAN.replaceFirst("(?s)  dc1:.*?  dc2:", "  dc2:").replace("owner: dc1", "owner: dc2");
      String commit = estate.commit(alone, false);
      estate.awaitOutput(
          "status erp", "HEALTHY, commit " + commit.substring(0, 10), "no other site");

      String release = "decommission erp --site dc1 --reason reused --release-network ";
      assertThat(estate.type(release + "192.0.2.1/25").expect(Exit.COULD_NOT_RUN).err())
          .contains("host bits set");
      assertThat(estate.type(release + "192.0.2.0/25").expect(Exit.DONE).out())
          .contains("no longer refuse 192.0.2.0/25");
    }
  }
}
