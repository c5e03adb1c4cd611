package io.fenceline.review.forge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.fenceline.review.forge.CommitStatus.State;
import io.fenceline.support.UserException;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpHeaders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.MissingNode;

/** Forges that are slow, broken, busy or no forge at all. */
@Timeout(120)
class ForgeHttpTest {
  private static final String TOKEN = "s3cret/t0ken";
  private static final InetSocketAddress LOOPBACK =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  private HttpServer server;

  @AfterEach
  void stop() {
    if (server != null) {
      server.stop(0);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "403, retry-after=30, '', 30",
    "429, retry-after=0, '', 1",
    "429, retry-after=999999, '', 3600",
    "429, retry-after=soon, '', 60",
    "429, 'retry-after=Thu, 01 Jan 1970 00:17:00 GMT', '', 20",
    "403, x-ratelimit-remaining=0;x-ratelimit-reset=1300, '', 300",
    "403, x-ratelimit-remaining=9;x-ratelimit-reset=1300, a secondary rate limit, 60",
    "429, ratelimit-remaining=0;ratelimit-reset=1045, '', 45",
    "503, retry-after=5, '', 5",
    "403, x-ratelimit-remaining=9;x-ratelimit-reset=1300, not accessible,",
    "200, x-ratelimit-remaining=0;x-ratelimit-reset=1300, '',"
  })
  void readsARateLimitByTheForgesClock(int status, String given, String message, Long seconds) {
    Map<String, List<String>> headers = new HashMap<>();
    headers.put("date", List.of("Thu, 01 Jan 1970 00:16:40 GMT"));
    for (String header : given.split(";", -1)) {
      String[] parts = header.split("=", 2);
      headers.put(parts[0], List.of(parts[1]));
    }

    ForgeReply reply =
        new ForgeReply(
            RequestPurpose.READ,
            status,
            HttpHeaders.of(headers, (name, value) -> true),
            MissingNode.getInstance(),
            message);

    assertThat(reply.rateLimit().map(Duration::toSeconds).orElse(null)).isEqualTo(seconds);
  }

  @Test
  void aRateLimitIsThrownWithItsDelayAndNotWaitedOut() throws IOException {
    URI url =
        serve(
            exchange -> {
              exchange.getResponseHeaders().set("Retry-After", "900");
              reply(exchange, 429, "Retry later");
            });

    assertThat(failure(url).retryAfter()).contains(Duration.ofMinutes(15));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void givesUpOnAServerThatHangs(boolean afterItsHeaders) throws IOException {
    URI url =
        serve(
            exchange -> {
              if (afterItsHeaders) {
                exchange.sendResponseHeaders(200, 0);
                exchange.getResponseBody().write('[');
                exchange.getResponseBody().flush();
              }
            });
    Forge forge = new RestForge(options(url, () -> TOKEN, null), Duration.ofMillis(300));

    assertThatThrownBy(() -> forge.openPullRequests("main")).hasMessageEndingWith("timed out");
  }

  @Test
  void anInterruptEndsTheWait() throws IOException {
    Thread caller = Thread.currentThread();

    assertThat(failure(serve(exchange -> caller.interrupt()))).hasMessageEndingWith("interrupted");
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void hangsUpOnAnEndlessReply() throws IOException {
    CompletableFuture<IOException> hungUp = new CompletableFuture<>();
    URI url =
        serve(
            exchange -> {
              exchange.sendResponseHeaders(200, 0);
              try {
                while (true) {
                  exchange.getResponseBody().write(new byte[1 << 16]);
                }
              } catch (IOException e) {
                hungUp.complete(e);
              }
            });

    assertThat(failure(url)).hasMessageEndingWith("larger than 16 MiB");
    assertThat(hungUp).succeedsWithin(Duration.ofMinutes(1));
  }

  @Test
  void followsNoRedirect() throws IOException {
    try (FakeForge other = new FakeGitHub()) {
      URI url =
          serve(
              exchange -> {
                exchange.getResponseHeaders().set("Location", other.apiUrl().toString());
                reply(exchange, 307, "");
              });

      assertThat(failure(url)).hasMessageContaining("a redirect is never followed");
      assertThat(other.requests()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"<html>Sign in</html>", "", "null", "{}", "[1,"})
  void aSuccessThatIsNotTheApisIsAnError(String body) throws IOException {
    Forge forge =
        Forge.of(options(serve(exchange -> reply(exchange, 200, body)), () -> TOKEN, null));

    assertThatThrownBy(() -> forge.openPullRequests("main")).hasMessageEndingWith("the API URL");
    assertThatThrownBy(() -> forge.pullRequest(1)).hasMessageEndingWith("the API URL");
  }

  @Test
  void passesOverItemsOfTheWrongShape() throws Exception {
    String items =
        """
        [null, 1, {"number": {}, "state": [], "head": 2},
         {"number": 1, "state": "open", "base": {"ref": "main"}, "head": {"sha": "--all"}},
         {"number": 1e99, "state": "open", "base": {"ref": "main"}, "head": {"sha": null}}]
        """;
    URI url = serve(exchange -> reply(exchange, 200, items));

    assertThat(Forge.of(options(url, () -> TOKEN, null)).openPullRequests("main")).isEmpty();
  }

  @Test
  void quotesARefusalOnOneShortLineWithoutTheToken() throws IOException {
    String echo = "bad\\n" + (TOKEN + " " + ForgeHttp.escape(TOKEN) + " ").repeat(99);
    URI url = serve(exchange -> reply(exchange, 500, "{\"message\": \"" + echo + "\"}"));

    assertThat(failure(url).getMessage())
        .contains("status 500 (bad", "***")
        .doesNotContain("s3", "t0", "\n")
        .hasSizeLessThan(400);
  }

  @Test
  void refusesBadInputBeforeSendingIt() {
    try (FakeForge unused = new FakeGitHub()) {
      Supplier<String> unreadable =
          () -> {
            throw new UserException("cannot read the file");
          };
      CommitStatus status = new CommitStatus("fenceline", State.SUCCESS, "");

      assertThatThrownBy(() -> Forge.of(unused.options("two\nlines")).pullRequest(1))
          .hasMessageContaining("one word")
          .hasMessageNotContaining("lines");
      assertThatThrownBy(() -> Forge.of(options(unused.apiUrl(), unreadable, null)).pullRequest(1))
          .isInstanceOf(ForgeException.class)
          .hasMessageEndingWith("cannot read the file");
      assertThatThrownBy(() -> Forge.of(unused.options()).status("../main", status))
          .hasMessageContaining("full id");
      assertThat(unused.requests()).isEmpty();
    }
  }

  @Test
  void saysWhenNothingListens() {
    assertThat(failure(URI.create("http://127.0.0.1:" + Services.freePort())))
        .hasMessageEndingWith("cannot connect");
  }

  @Test
  void trustsAPrivateAuthorityOnlyFromTheCaFile(@TempDir Path keys) throws Exception {
    HttpsServer secure = HttpsServer.create(LOOPBACK, 0);
    secure.setHttpsConfigurator(new HttpsConfigurator(selfSigned(keys)));
    URI url = serve(secure, "https", exchange -> reply(exchange, 200, "[]"));
    Path empty = Files.createFile(keys.resolve("empty.pem"));

    assertThat(failure(url)).hasMessageContaining("not trusted");
    assertThat(Forge.of(options(url, () -> TOKEN, keys.resolve("ca.pem"))).openPullRequests("main"))
        .isEmpty();
    assertThatThrownBy(() -> Forge.of(options(url, () -> TOKEN, empty)))
        .isInstanceOf(UserException.class)
        .hasMessageContaining("PEM");
  }

  /** Leaves the certificate in ca.pem. */
  private static SSLContext selfSigned(Path keys) throws Exception {
    String arguments =
        "-genkeypair -alias forge -keyalg EC -dname CN=forge -ext san=ip:127.0.0.1"
            + " -keystore forge.p12 -storepass throwaway";
    ProcessBuilder keytool = new ProcessBuilder(System.getProperty("java.home") + "/bin/keytool");
    keytool.command().addAll(List.of(arguments.split(" ", -1)));
    assertThat(keytool.directory(keys.toFile()).start().waitFor()).isZero();
    char[] password = "throwaway".toCharArray();
    KeyStore store = KeyStore.getInstance(keys.resolve("forge.p12").toFile(), password);
    Files.writeString(
        keys.resolve("ca.pem"),
        "-----BEGIN CERTIFICATE-----\n"
            + Base64.getMimeEncoder().encodeToString(store.getCertificate("forge").getEncoded())
            + "\n-----END CERTIFICATE-----\n");
    KeyManagerFactory managers =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    managers.init(store, password);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(managers.getKeyManagers(), null, null);
    return tls;
  }

  private URI serve(HttpHandler handler) throws IOException {
    return serve(HttpServer.create(LOOPBACK, 0), "http", handler);
  }

  private URI serve(HttpServer created, String scheme, HttpHandler handler) {
    server = created;
    server.createContext("/", handler);
    server.start();
    return URI.create(scheme + "://127.0.0.1:" + server.getAddress().getPort());
  }

  private static void reply(HttpExchange exchange, int status, String body) throws IOException {
    try (exchange) {
      exchange.sendResponseHeaders(status, 0);
      exchange.getResponseBody().write(body.getBytes(UTF_8));
    }
  }

  private static ForgeOptions options(URI url, Supplier<String> token, Path caFile) {
    return new ForgeOptions(ForgeKind.GITHUB, url, "ops/plans", token, caFile);
  }

  private static ForgeException failure(URI url) {
    return catchThrowableOfType(
        ForgeException.class,
        () -> Forge.of(options(url, () -> TOKEN, null)).openPullRequests("main"));
  }
}
