package io.fenceline.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.store.Json;
import io.fenceline.model.access.TokenRole;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.server.auth.NoClusterTokens;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.server.metrics.NodeMetrics;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The real server on loopback, before a recording node, with a token of each role. */
abstract class ApiFixture {
  static final String PLAN = "/api/v1/availability-plans/erp";
  static final int MAX_CONNECTIONS = 100;
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  final RecordingNode node = new RecordingNode();
  final Map<TokenRole, String> tokens = new EnumMap<>(TokenRole.class);
  final AtomicInteger repositoryRefreshes = new AtomicInteger();
  volatile Optional<String> webhookSecret = Optional.empty();
  private final NodeMetrics metrics = new NodeMetrics();
  TokenFile tokenFile;
  HttpApiServer server;

  @BeforeEach
  void listen(@TempDir Path directory) {
    tokenFile = new TokenFile(directory.resolve("tokens"));
    for (TokenRole role : TokenRole.values()) {
      tokens.put(role, tokenFile.create("a-" + role, role));
    }
    server =
        new HttpApiServer(
            new ListenConfig(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), null, MAX_CONNECTIONS),
            node,
            DriverCatalog.installed(),
            NoClusterTokens.authenticator(tokenFile),
            metrics,
            directory,
            new GitRoutes(
                files -> {
                  throw new AssertionError("dry runs are tested on a real node");
                },
                repositoryRefreshes::incrementAndGet,
                () -> webhookSecret));
  }

  @AfterEach
  void stop() {
    server.close();
    metrics.close();
  }

  HttpResponse<String> get(String path) {
    return send(tokens.get(TokenRole.VIEWER), "GET", path, "");
  }

  HttpResponse<String> post(String path, String body) {
    return send(tokens.get(TokenRole.ADMIN), "POST", path, body);
  }

  /** An empty token sends none. */
  HttpResponse<String> send(
      String token, String method, String path, String body, String... headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(server.url() + path))
            .version(HttpClient.Version.HTTP_1_1)
            .method(method, HttpRequest.BodyPublishers.ofString(body));
    if (headers.length > 0) {
      request.headers(headers);
    }
    if (!token.isEmpty()) {
      request.header("Authorization", "Bearer " + token);
    }
    return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
  }

  /** A path that the route serves. */
  static String example(Route route) {
    return route.path().replace("{plan}", "erp").replaceAll("\\{\\w+}", "dc1");
  }

  static JsonNode json(HttpResponse<String> response) {
    return Json.MAPPER.readTree(response.body());
  }

  static JsonNode problem(HttpResponse<String> response, int status) {
    assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
    assertThat(response.headers().firstValue("Content-Type").orElse(""))
        .startsWith("application/problem+json");
    assertThat(json(response).path("status").asInt()).isEqualTo(status);
    return json(response);
  }

  String statusLine(String path, String header, String body) throws IOException {
    try (Socket socket = rawPost(path, header, body)) {
      return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
    }
  }

  /** The body is only announced: a node that refuses one hangs up on whoever still sends it. */
  void assertTooLarge(String path, int bytes) throws IOException {
    try (Socket socket = rawPost(path, "Connection: close\r\nContent-Length: " + bytes, "")) {
      String[] reply =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
      assertThat(reply[0])
          .startsWith("HTTP/1.1 413 ")
          .contains("Content-Type: application/problem+json");
      JsonNode problem = Json.MAPPER.readTree(reply[1]);
      assertThat(problem.path("status").asInt()).isEqualTo(413);
      assertThat(problem.path("title").asString()).isNotBlank();
      assertThat(problem.path("detail").asString())
          .isEqualTo("the body must be at most " + (bytes - 1) + " bytes");
    }
  }

  /** An admin's POST, written as no client library would. */
  private Socket rawPost(String path, String header, String body) throws IOException {
    URI url = URI.create(server.url());
    Socket socket = new Socket(url.getHost(), url.getPort());
    String request =
        "POST %s HTTP/1.1\r\nHost: node\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n%s"
            .formatted(path, tokens.get(TokenRole.ADMIN), header, body);
    socket.getOutputStream().write(request.getBytes(UTF_8));
    return socket;
  }
}
