package io.fenceline.cli.e2e.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import io.fenceline.cli.command.TestCluster;
import io.fenceline.model.access.TokenRole;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.server.wiring.NodeServer;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A real node's console in a real browser. */
@Timeout(600)
abstract class ConsoleFixture {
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
