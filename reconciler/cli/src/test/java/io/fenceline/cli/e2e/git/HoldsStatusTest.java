package io.fenceline.cli.e2e.git;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** What Git leaves pending shows in the overview, the plan's status and the API, with a way out. */
@Timeout(240)
class HoldsStatusTest {
  private static final String CRM =
      """
      ---
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: crm
      initial_owner: dc1
      sites:
        dc1: {node: n1, targets: [{name: db, driver: exec, with: {command: switch, args: [dc1, crm]}}]}
        dc2: {node: n1, targets: [{name: db, driver: exec, with: {command: switch, args: [dc2, crm]}}]}
      """;

  @TempDir Path directory;
  private TestCluster cluster;

  @BeforeEach
  void create() throws Exception {
    cluster = new TestCluster(directory);
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  private JsonNode api(String line) {
    return cluster.runLine(line + " -o json").json();
  }

  @Test
  void observedOrphanedAndRetiredPlansSayHowToGoOn() throws Exception {
    cluster.commit(TestCluster.PLAN + "enforcement: observe\n", false);
    cluster.start("n1");
    cluster.awaitOutput("status", "ACTIVE", "no, only observed", "next: fenceline status erp");
    assertThat(cluster.runLine("status erp").out())
        .contains("is in observe mode", "next: in Git, set enforcement: enforce")
        .doesNotContain("Ready to fail over");
    assertThat(api("status erp").path("cannot_fail_over").findValuesAsString("code"))
        .contains("OBSERVING");
    cluster.commit(TestCluster.PLAN + "enforcement: enforce\n", false);
    cluster.awaitReady();

    cluster.commit("# nothing\n", false);
    cluster.awaitOutput("status", "erp was deleted from Git", "next: fenceline status erp");
    assertThat(cluster.runLine("status erp").out())
        .contains(
            "next: restore its file in Git; to stop managing the plan, also set retired: true");
    assertThat(api("status erp").path("orphaned").asBoolean()).isTrue();

    cluster.commit(TestCluster.PLAN + "retired: true\n", false);
    cluster.awaitOutput("status", "retired plans (listed until you delete them from Git): erp");
    assertThat(api("status").path("retired_plans").toString()).isEqualTo("[\"erp\"]");
    assertThat(cluster.runLine("status erp").out())
        .contains(
            "RETIRED", "remove retired: true in Git, then: fenceline recover erp --owner SITE")
        .doesNotContain("FENCED");
    cluster.commit(TestCluster.PLAN, false);
    cluster.awaitOutput("status erp", "FROZEN");
    cluster.runLine("recover erp --owner dc1").expect(Exit.DONE);
    assertThat(cluster.runLine("status").out()).contains("ACTIVE").doesNotContain("retired");
  }

  @Test
  void heldChangesApplyByTheCommandsThatTheStatusGives() throws Exception {
    // The default would demote dc2, and these changes are held only while it runs.
    String plan = TestCluster.PLAN.replace("fencing: {", "fencing: {on_drift: alert, ");
    cluster.createFlagFile("dc2.crm");
    cluster.commit(plan + CRM, false);
    cluster.start("n1");
    cluster.awaitReady();
    cluster.awaitOutput("status crm", "Ready to fail over");
    cluster.deleteFlagFile("dc2.db");
    cluster.awaitOutput("status erp", "dc2 is not fenced although it is not the owner");

    cluster.commit(
        plan.replace("db, driver: exec, with", "db, driver: exec, unfence_on: leader, with") + CRM,
        false);
    cluster.awaitOutput(
        "status erp", "it changes the settings of dc2/db", "next: fenceline approve erp");
    cluster.runLine("approve erp").expect(Exit.DONE);

    // erp gives up the device of a site that is running, and crm takes it.
    cluster.createFlagFile("dc2.new");
    cluster.commit(
        plan.replace("[dc2, db]", "[dc2, new]") + CRM.replace("[dc2, crm]", "[dc2, db]"), false);
    cluster.awaitOutput(
        "status erp", "it points dc2/db at another device", "next: fenceline approve erp");
    cluster.awaitOutput("status crm", "which plan erp still has", "next: fenceline approve crm");
    assertThat(cluster.runLine("status").out()).containsPattern("crm .* a change is held");
    assertThat(api("status crm").path("held").asBoolean()).isTrue();
    cluster.runLine("approve crm").expect(Exit.DONE);
    cluster.runLine("approve erp").expect(Exit.DONE);
    assertThat(api("status").path("items").findValuesAsString("held"))
        .containsExactly("false", "false");
  }

  @Test
  void aForcePushThatWaitsDoesNotHideAnOutageOfGit() throws Exception {
    String first = cluster.commit(TestCluster.PLAN, false).substring(0, 10);
    cluster.start("n1");
    cluster.awaitOutput("status erp", "commit " + first);
    String head = cluster.commit(TestCluster.PLAN + "# squashed\n", true).substring(0, 10);
    cluster.awaitOutput("status erp", "does not descend", "fenceline approve --commit " + head);
    assertThat(api("status").path("source").path("awaiting_approval").asBoolean()).isTrue();

    Path away = Files.move(directory.resolve("repo"), directory.resolve("away"));
    cluster.awaitOutput(
        "status",
        "The repository cannot be read",
        "not a Git repository",
        head + " was waiting for an admin");
    cluster.runLine("approve --commit " + head).expect(Exit.DONE);
    Files.move(away, directory.resolve("repo"));
    cluster.awaitOutput("status", "accepted commit " + head);
  }
}
