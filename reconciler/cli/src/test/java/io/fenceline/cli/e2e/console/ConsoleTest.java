package io.fenceline.cli.e2e.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.assertions.LocatorAssertions;
import io.fenceline.cli.command.CommandRun;
import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.engine.store.Json;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.server.auth.TokenSyntax;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** What an operator sees and does in the console. */
class ConsoleTest extends ConsoleFixture {
  private static final String DC1 = "[aria-label='Site dc1']";
  private static final String DC2 = "[aria-label='Site dc2']";
  private static final String HISTORY = "**/history*";

  @Test
  void aBlackoutIsSeenThroughByKeyboardAlone() throws IOException {
    start();
    signIn(token(TokenRole.OPERATOR), "/");
    List<String> changes = recordChanges();
    see("h1", "1 of 1 plan could fail over");
    page.keyboard().press("j");
    page.keyboard().press("Enter");
    see("main", "Serving at dc1. Ready to fail over.", "Lease held by dc1");
    see(DC1, "Primary", "Active");
    see(DC2, "Standby, ready", "Passive", "Shield down");
    assertThat(page.locator(".diagram"))
        .not()
        .containsText(Pattern.compile("fenced", Pattern.CASE_INSENSITIVE));

    cluster.createFlagFile("dc1.dark");
    see(DC1, "Unknown");
    press("Fail over…");
    see("dialog", "Dry run at generation 1", "would be held up", "Fence dc1/db");
    type("to confirm", "er");
    page.keyboard().press("Enter");
    see("dialog", "Type the plan’s name.");
    assertThat(changes).isEmpty();
    type("to confirm", "p");
    press("Fail over to dc2");
    see("main", "NOT SERVING: the failover to dc2 is blocked", "Lease held by nobody");
    assertThat(page.locator("[aria-label='Needs attention'] code"))
        .hasText(
            new String[] {"fenceline attest erp --site dc1 --reason TEXT", "fenceline abort erp"});

    press("Attest that dc1 is down…");
    see("dialog", "Dry run at generation 2", "would go through", "Would owe a fence");
    assertThat(page.locator("dialog")).not().containsText("Revoke the plan");
    type("to confirm", "erp");
    see("dialog", "Give a reason.");
    type("Reason", "the hall is dark");
    press("Attest that dc1 is down");
    see(DC1, "Owes a fence");
    see(DC2, "Primary", "Shield up");
    see(".timeline", "operator attests that dc1 is down", "the hall is dark", "Revoke to active");
    assertThat(page.locator(".step:has-text('Attested') .evidence")).containsText("db");

    cluster.createFlagFile("dc1.db.ready-fails");
    cluster.deleteFlagFile("dc1.dark");
    see(DC1, "Standby, not ready", "ready exited 75");
    cluster.runLine("lease erp --site dc2").expect(Exit.DONE);
    press("Return dc1 to standby…");
    see("dialog", "returning dc1 to standby would go through");
    cluster.deleteFlagFile("dc1.db.ready-fails");
    type("to confirm", "erp");
    press("Return dc1 to standby");
    assertThat(page.locator("summary:has-text('Returning dc1')")).containsText("Completed");
    assertThat(changes).hasSize(3);
    assertThat(changes.get(0)).contains("/failover", "\"expected_generation\":1");
    assertThat(changes.get(1)).contains("/dc1/attest", "\"expected_generation\":2");
    assertThat(changes.get(2)).contains("/dc1/standby", "\"expected_generation\":2");
  }

  @Test
  void unknownLossCanBeAcceptedAndADecommissionedSiteIsNoAlarm() throws IOException {
    start();
    signIn(token(TokenRole.OPERATOR), "/#/plans/erp");
    List<String> changes = recordChanges();
    cluster.createFlagFile("dc1.dark");
    see(DC1, "Unknown");
    press("Fail over…");
    page.getByLabel("Unplanned").check();
    page.getByLabel("Accept unknown loss").check();
    type("to confirm", "erp");
    press("Fail over to dc2");
    see("main", "the failover to dc2 is blocked");
    assertThat(changes.get(0))
        .contains("\"accept_unknown_loss\":true", "\"accept_data_loss\":false");

    cluster.runLine("attest erp --site dc1 --reason fire").expect(Exit.DONE);
    see(DC1, "Owes a fence");
    assertThat(page.locator("[aria-label='Needs attention'] code").last())
        .hasText("fenceline decommission erp --site dc1 --reason TEXT");
    cluster.runLine("decommission erp --site dc1 --reason fire").expect(Exit.DONE);
    see(DC1, "Decommissioned");
    see("main", "Serving at dc2. It cannot fail over now.", "no other site");
    assertThat(page.locator(DC1 + " :is(.warn, button)")).hasCount(0);
    assertThat(page.locator("[aria-label='Needs attention']")).hasCount(0);
  }

  @Test
  void aDialogKeepsItsWarningsInSightOnAPhoneAndNeverHidesARefusal() throws IOException {
    start();
    page.setViewportSize(375, 667);
    signIn(token(TokenRole.OPERATOR), "/#/plans/erp");
    press("Fail over…");
    assertThat(page.locator("dialog .good")).containsText("would go through");
    page.route(STATUS, Route::abort);
    see("dialog", "This view is out of date.");
    assertThat(page.locator("dialog .good")).hasCount(0);
    cluster.createFlagFile("dc1.dark");
    page.unroute(STATUS);

    see(DC1, "Unknown");
    page.getByLabel("Unplanned").check();
    page.getByLabel("Attest that dc1 is down").check();
    type("Reason", "the hall is dark");
    type("to confirm", "erp");
    assertThat(button("Fail over to dc2")).isEnabled();
    for (String part :
        List.of(".callout:has-text('Be sure')", ".callout:has-text('Dry run at')", ".danger")) {
      assertThat(page.locator("dialog " + part))
          .isInViewport(new LocatorAssertions.IsInViewportOptions().setRatio(1));
    }
    shoot("attest");

    List<Route> delayed = new ArrayList<>();
    page.route("**/failover", delayed::add);
    press("Fail over to dc2");
    see("dialog", "Sending…");
    page.keyboard().press("Escape");
    page.navigate(node.url() + "/#/git");
    assertThat(page.locator("dialog")).hasCount(0);
    cluster.runLine("failover erp --to dc2 --attest dc1 --reason dark").expect(Exit.DONE);
    delayed.get(0).resume();
    see("dialog", "Fail over erp", "Refused. Nothing was changed.", "at generation 2, not 1");
    shoot("late");
  }

  @Test
  void aFailoverWarnsOfWhatItDependsOnInTheConsoleAndTheCommandLine() throws Exception {
    String others =
        "---\n"
            + cluster.planWithOwnDevices("auth", "{}")
            + "---\n"
            + cluster.planWithOwnDevices("crm", "{}");
    cluster.commit(TestCluster.PLAN + "depends_on: [auth, crm]\n" + others, false);
    start();
    cluster.awaitOutput("status auth", "Ready to fail over");
    cluster.awaitOutput("status crm", "Ready to fail over");
    cluster.runLine("failover crm --to dc2").expect(Exit.DONE);
    String warning = "erp depends on auth, which is at dc1, not at dc2";
    assertThat(cluster.runLine("failover erp --to dc2 --dry-run").expect(Exit.DONE).out())
        .contains(warning, "fenceline failover auth --to dc2 --planned")
        .doesNotContain("crm");

    signIn(token(TokenRole.OPERATOR), "/#/plans/erp");
    press("Fail over…");
    see("dialog .verdict", "would go through", warning);
    assertThat(page.locator("dialog .good")).hasCount(0);
    shoot("depends");
    type("to confirm", "erp");
    press("Fail over to dc2");
    see("main", "Serving at dc2. Ready", warning);
    shoot("depended");

    cluster.createFlagFile("auth-dc1.dark");
    cluster.awaitOutput("status auth", "MAY NOT BE SERVING");
    assertThat(cluster.runLine("failover erp --to dc1").expect(Exit.DONE).out())
        .contains("auth, which may not be serving", "crm, which is at dc2, not at dc1");

    String team =
        new TokenFile(directory.resolve("tokens"))
            .create("team", TokenRole.OPERATOR, TokenSyntax.plans("erp"), null);
    Map<String, String> scoped = Map.of("FENCELINE_SERVER", node.url(), "FENCELINE_TOKEN", team);
    assertThat(CommandRun.of(scoped, "failover", "erp", "--to=dc2", "--dry-run").out())
        .contains("auth, which your token does not cover")
        .doesNotContain("may not be serving");
  }

  @Test
  void aFailureIsNotFollowedByGoodNews() throws IOException {
    Path device = directory.resolve("switch");
    Files.writeString(
        device,
        Files.readString(device)
            .replace(
                "case $1 in",
                "case $1 in standby) [ -f diverged ] && ! $FENCELINE_DISCARD_DIVERGED && exit 65; : ;;"));
    start();
    signIn(token(TokenRole.OPERATOR), "/#/plans/erp");
    cluster.createFlagFile("dc1.db.fence-fails");
    cluster.runLine("failover erp --to dc2 --planned").expect(Exit.FAILED);
    see("main > .callout.warn", "Serving at dc1. The last move failed, and was turned back.");
    shoot("turned-back");
    cluster.deleteFlagFile("dc1.db.fence-fails");
    cluster.runLine("failover erp --to dc2 --planned").expect(Exit.DONE);
    see("main > .callout.good", "Serving at dc2. Ready to fail over.");

    cluster.createFlagFile("diverged");
    cluster.runLine("standby erp --site dc1").expect(Exit.FAILED);
    assertThat(cluster.runLine("standby erp --site dc1 --dry-run").out())
        .contains("would stop, because its history has diverged", "--discard-diverged");
    assertThat(cluster.runLine("standby erp --site dc1 --dry-run --discard-diverged").out())
        .contains("would go through", "any diverged history of dc1/db");
    cluster.runLine("standby erp --site dc1 --discard-diverged").expect(Exit.DONE);
    assertThat(cluster.runLine("standby erp --site dc1 --dry-run").out())
        .contains("would go through");
  }

  @Test
  void aLateSignInClosesNoDialogAndTheTimelineFoldsRepeatedErrors() {
    start();
    List<Route> delayed = new ArrayList<>();
    page.route("**/whoami", delayed::add);
    page.navigate(node.url() + "/#token=" + cluster.token);
    page.waitForCondition(() -> delayed.size() == 1);
    page.navigate(node.url() + "/#/plans/erp");
    page.waitForCondition(() -> delayed.size() == 2);
    ObjectNode history =
        (ObjectNode)
            Json.MAPPER.readTree(page.waitForResponse(HISTORY, delayed.get(1)::resume).text());
    press("Pause…");
    page.waitForResponse("**/whoami", delayed.get(0)::resume).finished();
    page.waitForResponse(STATUS, () -> {});
    type("to confirm", "erp");
    press("Cancel");

    ObjectNode entry = (ObjectNode) history.get("items").get(0);
    ArrayNode items = history.putArray("items");
    for (String operation : Arrays.asList("op-1", null)) {
      for (String message : List.of("no route", "no route", "timed out", "no route")) {
        items.add(
            entry
                .deepCopy()
                .put("operation", operation)
                .put("event", "BLOCKED")
                .put("message", message));
      }
    }
    String body = Json.MAPPER.writeValueAsString(history);
    page.navigate(node.url() + "/#/git");
    see("h1", "Git");
    page.route(
        url -> url.endsWith("/history?limit=100"),
        route -> route.fulfill(new Route.FulfillOptions().setBody(body)));
    page.navigate(node.url() + "/#/plans/erp");
    assertThat(page.locator(".timeline .steps .step"))
        .containsText(new String[] {"timed out", "no route (3 times)"});
    assertThat(page.locator(".timeline .step.aside"))
        .containsText(new String[] {"no route (2 times)", "timed out", "no route"});
    assertThat(page.locator(".timeline .step")).hasCount(5);
  }

  @Test
  void aRemedysButtonComesFromItsDataAndNotFromItsText() {
    start();
    signIn(token(TokenRole.OPERATOR), "/#/plans/erp");
    List<String> changes = recordChanges();
    PlanName erp = new PlanName("erp");
    SiteName dc2 = new SiteName("dc2");
    List<Remedy> remedies =
        List.of(
            Remedy.manual("do not run fenceline standby erp --site dc2"),
            Remedy.failover(new PlanName("crm"), dc2),
            Remedy.acceptDataLoss(erp, dc2)
                .withAdvice("to fail over anyway, and lose those bytes: "));
    showFinding(new Finding(Finding.Code.DRILL_FAILED, new SiteName("dc1"), "a notice", List.of()));
    see("main", "a notice");
    press("Dry run…");
    assertThat(page.locator("dialog [name=how]").first()).isChecked();
    press("Close");
    page.unroute(STATUS);
    showFinding(new Finding(Finding.Code.LAGGING, dc2, "dc2 lags", "unread", remedies));

    Locator attention = page.locator("[aria-label='Needs attention']");
    assertThat(attention.locator("code"))
        .hasText(
            new String[] {
              "fenceline failover crm --to dc2",
              "fenceline failover erp --to dc2 --accept-data-loss"
            });
    assertThat(attention.locator("button")).hasText(new String[] {"Accept data loss…"});
    assertThat(attention).not().containsText("unread");

    press("Accept data loss…");
    type("to confirm", "erp");
    press("Fail over to dc2");
    see(".timeline", "Completed");
    assertThat(changes.get(0))
        .contains("\"to\":\"dc2\"", "\"planned\":false", "\"accept_data_loss\":true");
  }

  @Test
  @Tag("long")
  void aDryRunIsGoodOnlyForTheGenerationThatItSaw() {
    start();
    signIn(token(TokenRole.OPERATOR), "/#/plans/erp");
    press("Fail over…");
    see("dialog", "Dry run at generation 1", "would go through");

    // The tab goes on seeing generation 1, so only the node can refuse.
    String before = page.waitForResponse(STATUS, () -> {}).text();
    page.route(STATUS, route -> route.fulfill(new Route.FulfillOptions().setBody(before)));
    cluster.runLine("failover erp --to dc2").expect(Exit.DONE);
    cluster.runLine("failover erp --to dc1").expect(Exit.DONE);
    type("to confirm", "erp");
    press("Fail over to dc2");
    see("dialog", "Refused. Nothing was changed.", "erp is at generation 3, not 1");

    page.unroute(STATUS);
    see(".lease", "generation 3");
    press("Repeat dry run");
    see("dialog", "Dry run at generation 3");
    assertThat(page.getByLabel("to confirm")).isEmpty();
    cluster.runLine("failover erp --to dc2").expect(Exit.DONE);
    see("dialog", "The plan has changed since this dry run");
    assertThat(button("Fail over to dc2")).isDisabled();
    page.keyboard().press("Escape");
    assertThat(button("Fail over…")).isFocused();
  }

  @Test
  void itSaysWhenGitIsRefusedItsViewIsOldOrItsNodeIsGone() throws Exception {
    start();
    signIn(token(TokenRole.VIEWER), "/#/plans/erp");
    assertThat(button("Fail over…")).isDisabled();
    press("Sign out");
    signIn(token(TokenRole.OPERATOR), "/#/git");
    see("main", "The newest commit is accepted.");
    String refused = cluster.commit(TestCluster.PLAN + "colour: red\n", false);
    see("main", "The newest commit is refused.", refused, "plans/erp.yaml:17:1");
    see("#masthead", "refused");

    page.navigate(node.url() + "/#/plans/erp");
    assertThat(button("Fail over…")).isEnabled();
    page.route(STATUS, Route::abort);
    see("#banners", "This page is out of date.");
    see("main", "Last known: Serving at dc1.");
    assertThat(button("Fail over…")).isDisabled();
    page.unroute(STATUS);
    assertThat(page.locator("#banners")).isEmpty();

    node.close();
    see("#banners", "This node does not answer.", "s old");
  }

  @Test
  void itSaysWhenItsNodeHasNoQuorum() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1)) {
      start("--etcd=" + etcd.endpointList());
      signIn(token(TokenRole.OPERATOR), "/");
      see("#masthead", "Live");

      etcd.freeze(0);
      see("#banners", "No quorum: node n1 cannot reach the store.");
      see("h1", "Last known:");
      etcd.thaw(0);
      assertThat(page.locator("#banners")).isEmpty();
      node.close();
    }
  }

  /** All but one have sites whose nodes never report, so that no device is called for them. */
  @Test
  @Tag("long")
  void amongTenThousandPlansTheOneInTroubleComesFirst() throws Exception {
    for (int number = 1; number < 10_000; number++) {
      String name = "db-%05d".formatted(number);
      Files.writeString(
          directory.resolve("repo/plans/" + name + ".yaml"),
          TestCluster.PLAN
              .replace("name: erp", "name: " + name + "\nlabels: {shard: s" + number % 100 + "}")
              .replace("args: [", "args: [" + name + "-")
              .replace("run_on: leader, ", "")
              .replace("node: n1", "node: absent"));
    }
    cluster.commit(TestCluster.PLAN, false);
    node = cluster.start("n1");
    cluster.awaitOutput("status db-09999", "PENDING");
    cluster.awaitReady();
    cluster.createFlagFile("dc1.dark");
    cluster.runLine("failover erp --to dc2").expect(Exit.BLOCKED);

    signIn(token(TokenRole.VIEWER), "/");
    see("h1", "of 10,000 plans");
    see("tbody tr:first-child", "Down or unknown", "erp", "Blocked");
    assertThat(page.locator("tbody tr")).hasCount(50);
    press("Next");
    see(".pager", "51–100 of 10,000");
    page.keyboard().press("/");
    page.keyboard().type("shard=s42");
    see(".pager", "1–50 of 100");
    see("tbody tr:first-child", "db-00042");
  }
}
