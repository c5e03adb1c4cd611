package io.fenceline.cli.e2e.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import com.microsoft.playwright.options.ViewportSize;
import io.fenceline.cli.command.TestCluster;
import io.fenceline.engine.store.Json;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.command.Finding;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.server.wiring.NodeServer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

/** A real node's console in a real browser. */
@Timeout(600)
abstract class ConsoleFixture {
  static final String STATUS = "**/availability-plans/erp";

  private static Chromium chromium;

  @TempDir Path directory;
  TestCluster cluster;
  NodeServer node;
  Page page;

  @BeforeAll
  static void launch() {
    chromium = new Chromium();
  }

  @AfterAll
  static void quit() {
    if (chromium != null) {
      chromium.close();
    }
  }

  @BeforeEach
  void prepare() throws Exception {
    cluster = new TestCluster(directory);
    page = chromium.tab();
  }

  @AfterEach
  void stop() {
    try {
      chromium.closeTabs();
    } finally {
      cluster.close();
    }
  }

  /** For a node whose certificate no authority of the browser's has signed. */
  void acceptAnyCertificate() {
    page = chromium.tab(new Browser.NewContextOptions().setIgnoreHTTPSErrors(true));
  }

  /** A new token, named as its role is. */
  String token(TokenRole role) {
    return new TokenFile(directory.resolve("tokens")).create(role.toString(), role);
  }

  void start(String... flags) {
    node = cluster.start("n1", flags);
    cluster.awaitReady();
  }

  void signIn(String token, String address) {
    page.navigate(node.url() + address);
    page.getByLabel("Token").fill(token);
    page.keyboard().press("Enter");
    assertThat(button("Sign out")).isVisible();
  }

  Locator button(String name) {
    return page.getByRole(
        AriaRole.BUTTON, new Page.GetByRoleOptions().setName(name).setExact(true));
  }

  void see(String selector, String... texts) {
    for (String text : texts) {
      assertThat(page.locator(selector)).containsText(text);
    }
  }

  /** With -Dscreenshots=DIR, saves the screen of a desktop and of a phone, light and dark. */
  void shoot(String name) {
    String target = System.getProperty("screenshots");
    if (target == null) {
      return;
    }
    ViewportSize before = page.viewportSize();
    for (ViewportSize size : List.of(new ViewportSize(1280, 800), new ViewportSize(375, 667))) {
      page.setViewportSize(size.width, size.height);
      for (ColorScheme scheme : List.of(ColorScheme.DARK, ColorScheme.LIGHT)) {
        page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(scheme));
        Path file = Path.of(target, "%s-%d-%s.png".formatted(name, size.width, scheme));
        page.screenshot(
            new Page.ScreenshotOptions()
                .setPath(file)
                .setFullPage(page.locator("dialog").count() == 0));
      }
    }
    page.setViewportSize(before.width, before.height);
  }

  /** Freezes the status of erp as it is now, but with this as its only finding. */
  void showFinding(Finding finding) {
    ObjectNode status =
        (ObjectNode) Json.MAPPER.readTree(page.waitForResponse(STATUS, () -> {}).text());
    String body = Json.MAPPER.writeValueAsString(status.putPOJO("attention", List.of(finding)));
    page.route(STATUS, route -> route.fulfill(new Route.FulfillOptions().setBody(body)));
  }

  /** The POSTs that are not dry runs. */
  List<String> recordChanges() {
    List<String> changes = new ArrayList<>();
    page.onRequest(
        request -> {
          if (request.method().equals("POST") && !request.postData().contains("\"dry_run\":true")) {
            changes.add(request.url() + " " + request.postData());
          }
        });
    return changes;
  }

  /** Reaches a control with the Tab key alone. */
  void tabTo(Locator control) {
    assertThat(control).isVisible();
    for (int presses = 0; presses < 60; presses++) {
      if (Boolean.TRUE.equals(control.evaluate("node => node === document.activeElement"))) {
        return;
      }
      page.keyboard().press("Tab");
    }
    throw new AssertionError("the Tab key does not reach " + control);
  }

  void press(String button) {
    assertThat(button(button)).isEnabled();
    tabTo(button(button));
    page.keyboard().press("Enter");
  }

  void type(String label, String text) {
    assertThat(page.getByLabel(label)).isEnabled();
    tabTo(page.getByLabel(label));
    page.keyboard().insertText(text);
  }
}
