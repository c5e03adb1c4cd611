package io.fenceline.cli.e2e.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.assertions.LocatorAssertions;
import io.fenceline.cli.view.Exit;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;

/** The console while a site is lost, on two real nodes and a real etcd. */
class ConsoleOutageTest extends ConsoleFixture {
  /** Its routine checks are so rare that only a read that the silence causes can find the loss. */
  private static final String PLAN =
      """
      ---
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: NAME
      initial_owner: dc1
      sites:
        dc1:
          node: n1
          probe: {tcp: "127.0.0.1:PORT"}
          targets:
            - {name: db, driver: exec, with: {command: switch, args: [dc1, NAME-db]}}
            - {name: host, driver: exec, layer: power, level: 2, run_on: leader, with: {command: switch, args: [dc1, NAME-host]}}
            - {name: edge, role: shield, driver: exec, with: {command: switch, args: [dc1, NAME-edge]}}
        dc2:
          node: n2
          targets:
            - {name: db, driver: exec, with: {command: switch, args: [dc2, NAME-db]}}
            - {name: edge, role: shield, driver: exec, with: {command: switch, args: [dc2, NAME-edge]}}
      fencing: {recheck_seconds: 600, retry_seconds: 0.5, backoff_seconds: 0.5}
      """;

  private static final String INCIDENT = "#incidents .incident";

  @Test
  void aLostSiteIsOneIncidentAndOneEvacuation() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1)) {
      try {
        String store = "--etcd=" + etcd.endpointList();
        NodeServer dc1;
        try (ServerSocket database = new ServerSocket(0, 500, InetAddress.getLoopbackAddress())) {
          cluster.commit(
              plan("erp", database, "depends_on: [auth]\nlabels: {env: prod}")
                  + plan("auth", database, "labels: {env: prod-test}"),
              false);
          node = cluster.start("n2", store);
          dc1 = cluster.start("n1", store);
          cluster.awaitReady();
          signIn(cluster.token, "/");
          see("h1", "2 of 2 plans could fail over");
          aLabelMatchesOnlyItsWholeValue();

          dc1.close();
          aStoppedNodeUrgesNoEvacuation();
          dc1 = cluster.start("n1", store);
          assertThat(page.locator(INCIDENT)).hasCount(0);
        }
        cluster.createFlagFile("dc1.dark");
        dc1.close();
        theLossComesFirstOnEveryPage();
        anEvacuationFromElsewhereIsShownAndCancelled();
        oneAttestationMovesEveryPlanInOrder();
        anOperationKeepsItsTitleAcrossPages();

        cluster.createFlagFile("dc1.erp-db");
        cluster.createFlagFile("dc1.auth-db");
        // Powered off, or dc1 could be a ready standby as soon as its node has fenced it.
        cluster.createFlagFile("dc1.auth-host");
        cluster.deleteFlagFile("dc1.dark");
        cluster.start("n1", store);
        onlyTheSelectionReturnsToStandby();
      } finally {
        cluster.close();
      }
    }
  }

  private String plan(String name, ServerSocket database, String more) throws IOException {
    cluster.createFlagFile("dc2." + name + "-db");
    return PLAN.replace("NAME", name).replace("PORT", "" + database.getLocalPort()) + more + "\n";
  }

  private void aLabelMatchesOnlyItsWholeValue() {
    open("#/?search=env%3Dprod");
    assertThat(page.locator("tbody a.name")).hasText(new String[] {"erp"});
    open("#/");
  }

  private void aStoppedNodeUrgesNoEvacuation() {
    see(INCIDENT, "A node at dc1 is silent, but dc1 still answers", "Restart the node");
    assertThat(page.locator(INCIDENT)).not().containsText("vacuat");
    see("h1", "could fail over");
    shoot("outage-node");
    Assertions.assertThat(cluster.runLine("status erp").out())
        .contains("Serving at dc1, but its node is silent");
  }

  private void theLossComesFirstOnEveryPage() {
    see(INCIDENT, "dc1 is lost. 2 plans have their primary there.");
    see("h1", "2 of 2 plans are down or unknown");
    page.setViewportSize(375, 667);
    open("#/?can_fail_over=false");
    Locator answer = row("erp").locator("td").nth(5);
    row("erp").scrollIntoViewIfNeeded();
    see("tbody", "Cannot fail over: dc1 does not answer");
    assertThat(answer).hasText("Can fail over: No");
    assertThat(answer).isInViewport(new LocatorAssertions.IsInViewportOptions().setRatio(0.9));
    for (String address : new String[] {"#/git", "#/nodes", "#/plans/erp"}) {
      open(address);
      assertThat(button("Evacuate dc1…")).isInViewport();
    }
    page.setViewportSize(1280, 800);
    see(".diagram", "Primary, lost", "No reading for", "Read every 10 min");
    assertThat(page.locator(".diagram")).not().containsText("may write");
    assertThat(page.locator(".diagram .good")).hasCount(0);
    Assertions.assertThat(cluster.runLine("status erp").out())
        .contains("appears to be down")
        .doesNotContain("Ready to fail over");
  }

  private void anEvacuationFromElsewhereIsShownAndCancelled() {
    cluster.runLine("evacuate dc1 --to dc2").expect(Exit.BLOCKED);
    see(".timeline .turn", "Evacuation of dc1 to dc2", "held back");
    see(INCIDENT, "The evacuation to dc2 is blocked: 1 blocked, 1 held back");
    shoot("outage-timeline");
    page.getByText("Follow the evacuation").click();
    assertThat(row("auth")).containsText("No site is serving it");
    shoot("outage-blocked");
    button("Cancel the evacuation…").click();
    confirm("Start no more failovers");
    see("main > .callout", "Cancelled");
  }

  private void oneAttestationMovesEveryPlanInOrder() {
    button("Evacuate dc1…").click();
    see("dialog .verdict", "1 would be blocked, 1 would be held back");
    page.getByLabel("Attest that dc1 is down").check();
    see("dialog .verdict", "2 would move, in 2 waves", "An attestation is not a fence");
    see("dialog .waves", "Wave 1: 1 plan. auth", "Wave 2: 1 plan. erp");
    assertThat(page.locator("dialog tbody th")).hasText(new String[] {"auth", "erp"});
    page.locator("#reason").fill("the hall is on fire");
    confirm("Evacuate dc1 to dc2");
    see("main > .callout", "Completed: 2 moved");
    see(INCIDENT, "No primary is affected");
    open("#/plans/erp");
    see(".timeline", "in an evacuation", "the hall is on fire");
  }

  private void anOperationKeepsItsTitleAcrossPages() {
    Locator title = page.locator(".timeline summary b").first();
    String whole = title.textContent();
    // Retries of the fence that dc1 owes may have added newer entries.
    String lastStep =
        "limit=1&operation="
            + page.locator(".timeline > li:has(summary b)").first().getAttribute("data-key");
    open("#/nodes");
    see("h1", "Nodes");
    page.route(
        url -> url.contains("/history?limit=100"),
        route ->
            route.resume(
                new Route.ResumeOptions()
                    .setUrl(route.request().url().replace("limit=100", lastStep))));
    open("#/plans/erp");
    see(".timeline", "Its first steps are under");
    assertThat(title).hasText(whole);
    page.unrouteAll();
  }

  private void onlyTheSelectionReturnsToStandby() {
    assertThat(page.locator(INCIDENT)).hasCount(0);
    cluster.runLine("check auth --site dc1");
    open("#/standby/dc1");
    page.getByLabel("Select auth").check();
    button("Return for 1 plan…").click();
    see("dialog .verdict", "1 of 1 plan would be started");
    page.route(
        "**/sites/dc1/standby",
        route ->
            route.fulfill(
                new Route.FulfillOptions().setStatus(409).setBody("{\"detail\":\"busy\"}")),
        new Page.RouteOptions().setTimes(1));
    page.locator("#confirmation").fill("dc1");
    button("Return dc1 to standby").click();
    see("dialog .verdict", "Refused", "auth: busy");
    button("Repeat dry run").click();
    confirm("Return dc1 to standby");
    cluster.awaitOutput("history auth", "dc1 to standby");
    assertThat(row("auth")).containsText("Standby, ready");
    shoot("outage-standby");
    Assertions.assertThat(cluster.runLine("history erp").out()).doesNotContain("dc1 to standby");
  }

  private void confirm(String verb) {
    page.locator("#confirmation").fill("dc1");
    shoot("outage-" + verb.replace(' ', '-'));
    button(verb).click();
    assertThat(page.locator("dialog")).hasCount(0);
  }

  private Locator row(String plan) {
    return page.locator("main tr[data-key=" + plan + "]");
  }

  private void open(String address) {
    page.evaluate("address => { location.hash = address; }", address);
  }
}
