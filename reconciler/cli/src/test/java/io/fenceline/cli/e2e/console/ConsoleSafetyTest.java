package io.fenceline.cli.e2e.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Page;
import com.microsoft.playwright.Response;
import com.sun.net.httpserver.HttpServer;
import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.model.access.TokenRole;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Other people's text stays text in the console, and other sites' pages cannot act through it. */
class ConsoleSafetyTest extends ConsoleFixture {
  private static final String MARKUP = "</p><img src=x onerror=ran=1><script>ran=1</script>";

  @Test
  void markupFromGitDevicesOperatorsAndLinksIsShownAsText() throws Exception {
    String plan = TestCluster.PLAN + "description: 'about " + MARKUP + "'\n";
    cluster.commit(plan, false);
    Path device = directory.resolve("switch");
    Files.writeString(
        device,
        Files.readString(device).replace("true}", "true,\"detail\":\"read " + MARKUP + "\"}"));
    start();
    cluster.run("pause", "erp", "--reason", "because " + MARKUP).expect(Exit.DONE);
    Files.writeString(directory.resolve("repo/plans/<img src=x onerror=ran=1>.yaml"), "a: [");
    cluster.commit(plan, false);
    List<String> requests = new ArrayList<>();
    page.onRequest(request -> requests.add(request.url()));

    signIn(token(TokenRole.OPERATOR), "/");
    seeAsText("tbody", "about " + MARKUP, "because " + MARKUP);
    page.navigate(node.url() + "/#/plans/erp");
    seeAsText(".title", "about " + MARKUP);
    seeAsText(".diagram", "read " + MARKUP);
    seeAsText(".timeline", "because " + MARKUP, "read " + MARKUP);
    page.navigate(node.url() + "/#/git");
    seeAsText(".lines", "<img src=x onerror=ran=1>.yaml");
    String encoded = URLEncoder.encode(MARKUP, UTF_8);
    page.navigate(node.url() + "/#/?device=" + encoded);
    seeAsText("search", MARKUP);
    page.navigate(node.url() + "/#/plans/../backup");
    see("h1", "That is not the name of a plan");
    assertThat(requests)
        .allMatch(url -> url.startsWith(node.url() + "/"))
        .noneMatch(url -> url.contains("/v1/backup"));

    // Should the console ever slip, the browser refuses.
    assertThat(
            page.evaluate(
                "m => { try { document.body.innerHTML = m } catch (e) { return e.message } }",
                MARKUP))
        .asString()
        .contains("TrustedHTML");
  }

  @Test
  void aPageOfAnotherOriginCanNeitherActNorReadNorFrame() throws IOException {
    start();
    String token = token(TokenRole.ADMIN);
    page.navigate(node.url() + "/#token=" + token);
    see("h1", "1 of 1 plan");
    assertThat(page.url()).doesNotContain(token);
    assertThat(page.context().cookies()).isEmpty();
    assertThat(page.evaluate("localStorage.length")).isEqualTo(0);
    Page second = page.context().newPage();
    second.navigate(node.url());
    assertThat(second.getByLabel("Token")).isVisible();
    second.close();

    String failover = node.url() + "/api/v1/availability-plans/erp/failover";
    HttpServer other =
        serve(
            """
            <iframe src="%s"></iframe>
            <form method=post enctype=text/plain action="%s">
            <input name='{"to":"dc2","reason":"' value='"}'><button>Send</button></form>
            """
                .formatted(node.url(), failover));
    try {
      // In the tab that is signed in, and on the same host: a cookie would be sent from here.
      page.navigate("http://127.0.0.1:" + other.getAddress().getPort());
      assertThat(page.frames().get(1).url()).startsWith("chrome-error:");
      Object outcomes =
          page.evaluate(
              """
              ([url, token]) => Promise.allSettled([
                fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include', body: '{"to":"dc2"}'}),
                fetch(url, {method: 'POST', headers: {Authorization: 'Bearer ' + token}, body: '{"to":"dc2"}'}),
                fetch(new URL('/api/v1/overview', url), {credentials: 'include'}),
              ]).then(all => all.slice(1).map(each => each.status).join())
              """,
              List.of(failover, token));
      assertThat(outcomes).isEqualTo("rejected,rejected");
      Response answer = page.waitForResponse(failover, () -> button("Send").click());
      assertThat(answer.status()).isEqualTo(401);
      page.waitForURL(failover);
    } finally {
      other.stop(0);
    }
    assertThat(cluster.runLine("history erp").out()).doesNotContain("failover to");

    // Nor does a link swap the session for its author's. Revoking the token ends it.
    page.navigate(node.url() + "/#token=" + token(TokenRole.VIEWER));
    see("#masthead", "admin (admin)");
    cluster
        .run("token", "revoke", "admin", "--tokens=" + directory.resolve("tokens"))
        .expect(Exit.DONE);
    see("main", "Sign in");
    // The node drops the token as soon as its line changes, and records the revocation a moment
    // later.
    assertThat(page.locator("main"))
        .containsText(Pattern.compile("does not know the token|admin was revoked"));
    assertThat(page.evaluate("sessionStorage.length")).isEqualTo(0);
  }

  private void seeAsText(String selector, String... texts) {
    see(selector, texts);
    assertThat(page.locator("main img, main script")).hasCount(0);
    assertThat(page.evaluate("window.ran")).isNull();
  }

  private static HttpServer serve(String html) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", "text/html");
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(html.getBytes(UTF_8));
          }
        });
    server.start();
    return server;
  }
}
