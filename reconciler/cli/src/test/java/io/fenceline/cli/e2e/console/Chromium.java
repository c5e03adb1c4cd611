package io.fenceline.cli.e2e.console;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserContext;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import io.fenceline.testkit.Services;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The system's Chromium, headless. Playwright is never let download a browser of its own. */
final class Chromium implements AutoCloseable {
  private static final int WAIT_TIMEOUT_MILLIS = 90_000;

  private final Playwright playwright;
  private final Browser browser;
  private final List<String> scriptErrors = new ArrayList<>();

  Chromium() {
    Path program = Services.program("chromium", "chromium");
    playwright =
        Playwright.create(
            new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
    browser =
        playwright
            .chromium()
            .launch(
                new BrowserType.LaunchOptions()
                    .setExecutablePath(program)
                    .setArgs(List.of("--disable-gpu")));
    PlaywrightAssertions.setDefaultAssertionTimeout(WAIT_TIMEOUT_MILLIS);
  }

  /** A tab in a profile of its own. */
  Page tab() {
    return tab(new Browser.NewContextOptions());
  }

  Page tab(Browser.NewContextOptions options) {
    BrowserContext profile = browser.newContext(options);
    profile.setDefaultTimeout(WAIT_TIMEOUT_MILLIS);
    profile.onWebError(error -> scriptErrors.add(error.error()));
    return profile.newPage();
  }

  /** Fails if any tab's script threw. */
  void closeTabs() {
    browser.contexts().forEach(BrowserContext::close);
    List<String> thrown = List.copyOf(scriptErrors);
    scriptErrors.clear();
    assertThat(thrown).isEmpty();
  }

  @Override
  public void close() {
    playwright.close();
  }
}
