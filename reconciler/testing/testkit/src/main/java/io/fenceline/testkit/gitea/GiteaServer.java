package io.fenceline.testkit.gitea;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One Gitea on loopback, over plain HTTP, which contacts nothing but loopback. */
public final class GiteaServer implements AutoCloseable {
  static final Duration WAIT_TIMEOUT = Duration.ofMinutes(2);

  private static final JsonMapper JSON = new JsonMapper();
  private static final String CONFIGURATION =
      """
      RUN_MODE = prod
      [server]
      HTTP_ADDR = 127.0.0.1
      HTTP_PORT = %1$d
      ROOT_URL = http://127.0.0.1:%1$d/
      LOCAL_ROOT_URL = http://127.0.0.1:%1$d/
      DISABLE_SSH = true
      OFFLINE_MODE = true
      [database]
      DB_TYPE = sqlite3
      SQLITE_JOURNAL_MODE = WAL
      SQLITE_TIMEOUT = 60000
      [security]
      INSTALL_LOCK = true
      PASSWORD_HASH_ALGO = pbkdf2_v1
      [oauth2]
      ENABLED = false
      [cron.update_checker]
      ENABLED = false
      [webhook]
      ALLOWED_HOST_LIST = loopback
      [indexer]
      ISSUE_INDEXER_TYPE = db
      [queue]
      TYPE = channel
      [actions]
      ENABLED = false
      [log]
      LEVEL = Warn
      """;

  private final int port = Services.freePort();
  private final String password = UUID.randomUUID().toString();
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final GiteaProcess process;

  private GiteaServer(String settings) {
    process = new GiteaProcess(CONFIGURATION.formatted(port) + settings + "\n");
  }

  /** A running server with no users. The lines are added to its app.ini. */
  public static GiteaServer start(String... settings) {
    GiteaServer server = new GiteaServer(String.join("\n", settings));
    try {
      await()
          .atMost(WAIT_TIMEOUT)
          .ignoreException(UncheckedIOException.class)
          .until(() -> server.send(server.request("/api/healthz")).statusCode() == 200);
      // The first account becomes the administrator, whom no permission would stop.
      server.signUp("site-admin");
      return server;
    } catch (RuntimeException e) {
      try (server) {
        throw new IllegalStateException("Gitea did not start:\n" + server.log(), e);
      }
    }
  }

  /** With no slash at the end. */
  public URI url() {
    return URI.create("http://127.0.0.1:" + port);
  }

  public URI apiUrl() {
    return URI.create(url() + "/api/v1");
  }

  public GiteaUser createUser(String name) {
    signUp(name);
    return new GiteaUser(name, newToken(name, List.of("all")));
  }

  /** Another token, with only these scopes, such as {@code write:issue}. */
  public String createToken(GiteaUser user, String... scopes) {
    return newToken(user.name(), List.of(scopes));
  }

  /** A private repository with no commit, whose default branch is {@code main}. */
  public GiteaRepository createRepository(GiteaUser owner, String name) {
    call(
        owner,
        "POST",
        "/user/repos",
        Map.of("name", name, "private", true, "default_branch", "main"));
    return new GiteaRepository(this, owner, name);
  }

  /** Any call below /api/v1, which must succeed. An empty body is not sent. */
  public JsonNode call(GiteaUser user, String method, String path, Map<String, ?> body) {
    return JSON.readTree(succeeded(attempt(user, method, path, body)));
  }

  public String log() {
    return process.log();
  }

  @Override
  public void close() {
    process.close();
  }

  HttpResponse<String> attempt(GiteaUser user, String method, String path, Map<String, ?> body) {
    return attempt("token " + user.token(), method, path, body);
  }

  static String succeeded(HttpResponse<String> response) {
    if (response.statusCode() / 100 != 2) {
      throw new IllegalStateException(response + ": " + response.body());
    }
    return response.body();
  }

  /** By the web form: the command line would take seconds for each account. */
  private void signUp(String name) {
    String form =
        "user_name=%1$s&email=%1$s@example.com&password=%2$s&retype=%2$s".formatted(name, password);
    HttpResponse<String> response =
        send(
            request("/user/sign_up")
                .header("Content-Type", "application/x-www-form-urlencoded")
                .POST(HttpRequest.BodyPublishers.ofString(form)));
    if (response.statusCode() != 303) {
      throw new IllegalStateException("Gitea refused the account " + name + ": " + response);
    }
  }

  private String newToken(String user, List<String> scopes) {
    String basic = Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    Map<String, ?> token = Map.of("name", UUID.randomUUID().toString(), "scopes", scopes);
    return JSON.readTree(
            succeeded(attempt("Basic " + basic, "POST", "/users/" + user + "/tokens", token)))
        .path("sha1")
        .asString();
  }

  private HttpResponse<String> attempt(
      String authorization, String method, String path, Map<String, ?> body) {
    return send(
        request("/api/v1" + path)
            .header("Authorization", authorization)
            .header("Content-Type", "application/json")
            .method(
                method,
                body.isEmpty()
                    ? HttpRequest.BodyPublishers.noBody()
                    : HttpRequest.BodyPublishers.ofString(JSON.writeValueAsString(body))));
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(url() + path)).timeout(WAIT_TIMEOUT);
  }

  private HttpResponse<String> send(HttpRequest.Builder request) {
    try {
      return http.send(request.build(), HttpResponse.BodyHandlers.ofString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }
}
