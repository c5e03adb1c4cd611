package io.fenceline.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.app.client.Exit;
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
  private Estate estate;

  @BeforeEach
  void create() throws Exception {
    estate = new Estate(directory);
  }

  @AfterEach
  void stop() {
    estate.close();
  }

  private JsonNode api(String line) {
    return estate.type(line + " -o json").json();
  }

  @Test
  void observedOrphanedAndRetiredPlansSayHowToGoOn() throws Exception {
    estate.commit(Estate.PLAN + "enforcement: observe\n", false);
    estate.start("n1");
    estate.awaitOutput("status", "ACTIVE", "no, only observed", "next: fenceline status erp");
    assertThat(estate.type("status erp").out())
        .contains("is only observed", "next: commit enforcement: enforce")
        .doesNotContain("Ready to fail over");
    assertThat(api("status erp").path("cannot_fail_over").findValuesAsString("code"))
        .contains("OBSERVING");
    estate.commit(Estate.PLAN + "enforcement: enforce\n", false);
    estate.awaitReady();

    estate.commit("# nothing\n", false);
    estate.awaitOutput("status", "erp is gone from Git", "next: fenceline status erp");
    assertThat(estate.type("status erp").out())
        .contains("next: commit it again; to end it, with retired: true");
    assertThat(api("status erp").path("orphaned").asBoolean()).isTrue();

    estate.commit(Estate.PLAN + "retired: true\n", false);
    estate.awaitOutput("status", "retired, and listed until deleted from Git: erp");
    assertThat(api("status").path("retired_plans").toString()).isEqualTo("[\"erp\"]");
    assertThat(estate.type("status erp").out())
        .contains("RETIRED", "without retired: true, then: fenceline recover erp --owner SITE")
        .doesNotContain("FENCED");
    estate.commit(Estate.PLAN, false);
    estate.awaitOutput("status erp", "FROZEN");
    estate.type("recover erp --owner dc1").expect(Exit.DONE);
    assertThat(estate.type("status").out()).contains("ACTIVE").doesNotContain("retired");
  }

  @Test
  void heldChangesApplyByTheCommandsThatTheStatusGives() throws Exception {
    // The default would demote dc2, and these changes are held only while it runs.
    String plan = Estate.PLAN.replace("fencing: {", "fencing: {on_drift: alert, ");
    estate.set("dc2.crm");
    estate.commit(plan + CRM, false);
    estate.start("n1");
    estate.awaitReady();
    estate.awaitOutput("status crm", "Ready to fail over");
    estate.clear("dc2.db");
    estate.awaitOutput("status erp", "dc2 was found not fenced");

    estate.commit(
        plan.replace("db, driver: exec, with", "db, driver: exec, unfence_on: leader, with") + CRM,
        false);
    estate.awaitOutput(
        "status erp", "it changes the settings of dc2/db", "next: fenceline approve erp");
    estate.type("approve erp").expect(Exit.DONE);

    // erp gives up the device of a site that is running, and crm takes it.
    estate.set("dc2.new");
    estate.commit(
        plan.replace("[dc2, db]", "[dc2, new]") + CRM.replace("[dc2, crm]", "[dc2, db]"), false);
    estate.awaitOutput(
        "status erp", "it points dc2/db at another device", "next: fenceline approve erp");
    estate.awaitOutput("status crm", "which plan erp still has", "next: fenceline approve crm");
    assertThat(estate.type("status").out()).containsPattern("crm .* a change is held");
    assertThat(api("status crm").path("held").asBoolean()).isTrue();
    estate.type("approve crm").expect(Exit.DONE);
    estate.type("approve erp").expect(Exit.DONE);
    assertThat(api("status").path("items").findValuesAsString("held"))
        .containsExactly("false", "false");
  }

  @Test
  void aForcePushThatWaitsDoesNotHideAnOutageOfGit() throws Exception {
    String first = estate.commit(Estate.PLAN, false).substring(0, 10);
    estate.start("n1");
    estate.awaitOutput("status erp", "commit " + first);
    String head = estate.commit(Estate.PLAN + "# squashed\n", true).substring(0, 10);
    estate.awaitOutput(
        "status erp", "does not descend", "next: fenceline approve --commit " + head);
    assertThat(api("status").path("source").path("awaiting_approval").asBoolean()).isTrue();

    Path away = Files.move(directory.resolve("repo"), directory.resolve("away"));
    estate.awaitOutput(
        "status",
        "The repository cannot be read",
        "not a Git repository",
        head + " was waiting for an admin");
    estate.type("approve --commit " + head).expect(Exit.DONE);
    Files.move(away, directory.resolve("repo"));
    estate.awaitOutput("status", "accepted commit " + head);
  }
}
