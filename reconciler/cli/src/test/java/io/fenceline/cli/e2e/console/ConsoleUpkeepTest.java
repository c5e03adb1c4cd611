package io.fenceline.cli.e2e.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.PlanName;
import io.fenceline.testkit.TestCertificate;
import io.fenceline.testkit.postgres.PostgresPair;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Approvals, pauses and drills in the console. */
class ConsoleUpkeepTest extends ConsoleFixture {
  private static final String DRILLS = "[aria-label='Drills']";

  @Test
  void anAdminApprovesExactlyTheCommitThatWasShownAndPausesAPlan() throws Exception {
    start();
    signIn(token(TokenRole.ADMIN), "/#/git");
    List<String> changes = recordChanges();
    see("main > .callout.good", "The newest commit is accepted.");
    String replaced = TestCluster.PLAN.replace("[dc1, db]", "[dc1, new]");
    String rewritten = cluster.commit(replaced, true);
    see("main", "The newest commit waits for an admin.");
    press("Review and approve…");
    see("dialog", "Why it waits", "git diff", rewritten);
    shoot("approve-commit");
    type("to confirm", rewritten.substring(0, 7));
    press("Approve the commit");
    see("main > .callout.warn", "not fully in force: Git differs for 1 plan");
    shoot("git-held");

    page.navigate(node.url() + "/#/plans/erp");
    press("Review and approve…");
    see("dialog", "a change is held", "sites.dc1.targets.db.with.args", rewritten);
    assertThat(page.locator(".changes code"))
        .hasText(new String[] {"[\"dc1\",\"db\"]", "[\"dc1\",\"new\"]"});
    type("to confirm", "erp");
    shoot("approve");
    String newer = cluster.commit(replaced.replace("new]", "newer]"), false);
    see("dialog", "Git has moved on");
    assertThat(button("Approve")).isDisabled();
    press("Cancel");
    press("Review and approve…");
    see("dialog", "newer", newer);
    type("to confirm", "erp");
    press("Approve");
    see(".timeline", "the held change of commit " + newer + " is approved");

    press("Pause…");
    page.getByLabel("15 minutes").check();
    type("to confirm", "erp");
    shoot("pause");
    press("Pause");
    see(".title", "Paused for 14 min");
    page.locator(".actions").getByText("Resume…").click();
    type("to confirm", "erp");
    press("Resume");
    assertThat(button("Pause…")).isVisible();
    assertThat(changes).hasSize(4);
    assertThat(changes.get(0)).contains("/source/approve", rewritten);
    assertThat(changes.get(1)).contains("/erp/approve", newer);
  }

  @Test
  void aDrillIsStartedFollowedCancelledAndRead() throws Exception {
    cluster.commit(
        TestCluster.PLAN.replace("args: [dc2, db]", "args: [dc2, db], drill: true")
            + """
            drill:
              checks: [{name: orders, command: switch, args: [dc2, db]}]
            objectives: {rto_seconds: 60, rpo_seconds: 1}
            """,
        false);
    start();
    signIn(token(TokenRole.OPERATOR), "/#/plans/erp");
    see(DRILLS, "No drill has finished yet.", "not scheduled");
    cluster.createFlagFile("dc2.db.copy-hangs");
    press("Start a drill…");
    shoot("drill-start");
    press("Start the drill");
    see(DRILLS, "A drill of dc2 is running", "Copy: now");
    shoot("drill-running");
    press("Cancel the drill…");
    press("Cancel the drill");
    see(DRILLS, "No drill has finished yet.");
    see(".timeline", "Cancelled: the drill was cancelled");
    assertThat(page.locator(".timeline")).not().containsText("Failed");
    cluster.deleteFlagFile("dc2.db.copy-hangs");

    cluster.createFlagFile("dc2.db.drill-check-fails");
    press("Start a drill…");
    press("Start the drill");
    see(DRILLS, "Failed", "the check orders failed", "0 of 1 passed", "never");
    see("main > .callout.warn", "The last drill failed.");
    shoot("drill-failed");
    cluster.deleteFlagFile("dc2.db.drill-check-fails");

    press("Drill…");
    page.getByLabel("1 hour").check();
    press("Start the drill");
    see(DRILLS, "Passed", "0.25 s meets 1 s", "1 of 1 passed", "open dc2.db.copy");
    page.getByText("Not tested").click();
    assertThat(page.locator(DRILLS).getByText("No fence was fired")).isVisible();
    shoot("drill-kept");
    assertThat(directory.resolve("dc2.db.copy")).exists();
    assertThat(button("Remove the copy…")).isEnabled();
    showFinding(
        new Finding(
            Finding.Code.DRILL_OVERDUE, null, "overdue", Remedy.cancelDrill(new PlanName("erp"))));
    press("Cancel the drill…");
    press("Remove the copy");
    page.unroute(STATUS);
    assertThat(button("Start a drill…")).isVisible();
    see(DRILLS, "Passed");
  }

  @Test
  void realPostgresIsDrilledAndSwitchedOverThroughTls() throws Exception {
    try (PostgresPair pair = PostgresPair.start()) {
      cluster.commitPlanOf(pair, "sync");
      TestCertificate served =
          TestCertificate.selfSigned(directory, "ca").issue("node", TestCertificate.EC);
      node =
          cluster.start(
              "n1", "--tls-cert=" + served.certificateFile(), "--tls-key=" + served.keyFile());
      pair.dc1().query("create table orders as select 42 as id");
      acceptAnyCertificate();
      signIn(token(TokenRole.OPERATOR), "/#/plans/erp");
      assertThat(page.url()).startsWith("https://");
      see("main", "Serving at dc1. Ready to fail over.", "in sync: dc2");

      press("Start a drill…");
      press("Start the drill");
      see(DRILLS, "Passed", "MiB", "Not tested");
      assertThat(pair.dc2().isStandby()).isTrue();

      press("Fail over…");
      see("dialog", "would go through");
      type("to confirm", "erp");
      shoot("postgres-dry-run");
      press("Fail over to dc2");
      see("main", "Serving at dc2. Ready to fail over.", "Revoke to active");
      shoot("postgres");
      assertThat(pair.dc2().query("select id from orders")).isEqualTo("42");
      pair.dc2().query("insert into orders values (43)");
      pair.dc1().awaitAnswer("select count(*) from orders", "2");
      assertThat(pair.dc1().isStandby()).isTrue();
      node.close();
    }
  }
}
