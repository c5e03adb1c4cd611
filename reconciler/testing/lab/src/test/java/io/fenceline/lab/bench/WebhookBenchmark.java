package io.fenceline.lab.bench;

import static io.fenceline.lab.bench.Timings.millis;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.ScriptedPlan;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.gitea.GiteaRepository;
import io.fenceline.testkit.gitea.GiteaServer;
import io.fenceline.testkit.gitea.GiteaUser;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Prints how long a pushed commit takes from Gitea's webhook to being accepted. */
public final class WebhookBenchmark {
  private static final int PUSHES = 31;
  private static final String FILE = "plans/bench.yaml";
  private static final String SIGNATURE = "X-Gitea-Signature";
  private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(1);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(5);
  private static final Duration BETWEEN_PUSHES = Duration.ofSeconds(1);
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final BlockingQueue<Long> hooks = new LinkedBlockingQueue<>();
  private final GiteaRepository repo;
  private final GiteaUser user;
  private final Path work;

  private WebhookBenchmark(GiteaServer gitea, Path work) {
    this.user = gitea.createUser("ops");
    this.repo = gitea.createRepository(user, "plans");
    this.work = work;
  }

  /** Takes an empty directory to work in. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    Path work = Path.of(arguments[0]);
    HttpServer relay =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    try (GiteaServer gitea = GiteaServer.start();
        Deployment lab = Deployment.in(work, 3)) {
      new WebhookBenchmark(gitea, work).run(lab, relay);
    } finally {
      relay.stop(0);
    }
  }

  private void run(Deployment lab, HttpServer relay) throws IOException, InterruptedException {
    String plan = ScriptedPlan.of(lab.workspace(), "bench").yaml("dc1", "dc2");
    repo.commit("main", FILE, plan);
    Path token = TestFiles.write(work.resolve("token"), user.token());
    lab.start(
        "witness",
        List.of("dc1", "dc2", "witness"),
        "--repo=" + repo.cloneUrl(),
        "--poll-seconds=3600",
        "--git-token-file=" + token,
        "--forge=gitea",
        "--forge-token-file=" + token,
        "--webhook-secret-file=" + TestFiles.write(work.resolve("secret"), "bench"));
    lab.nodes().awaitStatus("bench", "adoption", PlanStatus::canFailOver);
    Api follower = lab.nodes().named("dc1").api();
    relay.createContext("/", exchange -> pass(exchange, follower.url()));
    relay.start();
    repo.addWebhook(URI.create("http://127.0.0.1:" + relay.getAddress().getPort() + "/"), "bench");
    git("init", "-q", "--bare");

    List<Duration> accepted = new ArrayList<>();
    List<Duration> fetched = new ArrayList<>();
    for (int i = 0; i < PUSHES; i++) {
      hooks.clear();
      accepted.add(
          fromHook(repo.commit("main", FILE, plan + "description: push " + i + "\n"), follower));
      Thread.sleep(BETWEEN_PUSHES.toMillis());
      fetched.add(git("fetch", "-q", repo.cloneUrl(), "main:main"));
    }
    double fetch = new Timings(fetched).medianMillis();
    Timings later = new Timings(accepted.subList(1, PUSHES));
    System.out.printf("git fetch of the same commit, median of %d: %.0f ms%n", PUSHES, fetch);
    System.out.println("from the webhook to acceptance:");
    print("the first push", millis(accepted.get(0)), fetch);
    print("median of " + (PUSHES - 1) + " more", later.medianMillis(), fetch);
    print("the slowest of those", later.percentileMillis(100), fetch);
  }

  /** Notes when a hook was sent, and hands it on. */
  private void pass(HttpExchange exchange, URI node) throws IOException {
    try (exchange) {
      hooks.add(System.nanoTime());
      HttpRequest hook =
          HttpRequest.newBuilder(node.resolve("/api/v1/webhook"))
              .header(SIGNATURE, exchange.getRequestHeaders().getFirst(SIGNATURE))
              .POST(
                  HttpRequest.BodyPublishers.ofByteArray(exchange.getRequestBody().readAllBytes()))
              .build();
      exchange.sendResponseHeaders(
          HTTP.sendAsync(hook, HttpResponse.BodyHandlers.discarding()).join().statusCode(), -1);
    }
  }

  private Duration fromHook(String commit, Api node) throws InterruptedException {
    Long sent = hooks.poll(WAIT_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    if (sent == null) {
      throw new IllegalStateException("Gitea sent no webhook for " + commit);
    }
    while (!commit.equals(node.cluster().source().accepted())) {
      if (System.nanoTime() - sent > WAIT_TIMEOUT.toNanos()) {
        throw new IllegalStateException(commit + " was not accepted: " + node.cluster().source());
      }
      Thread.sleep(POLL_INTERVAL.toMillis());
    }
    return Duration.ofNanos(System.nanoTime() - sent);
  }

  private Duration git(String... words) throws IOException, InterruptedException {
    ProcessBuilder git = new ProcessBuilder(Services.program("git", "git").toString());
    git.command().addAll(List.of(words));
    git.environment()
        .putAll(
            Map.of(
                "GIT_CONFIG_COUNT", "1",
                "GIT_CONFIG_KEY_0", "http.extraHeader",
                "GIT_CONFIG_VALUE_0", "Authorization: token " + user.token()));
    git.directory(TestFiles.directory(work.resolve("bare")).toFile()).inheritIO();
    long began = System.nanoTime();
    if (git.start().waitFor() != 0) {
      throw new IllegalStateException("git " + words[0] + " failed");
    }
    return Duration.ofNanos(System.nanoTime() - began);
  }

  private static void print(String which, double millis, double fetchMillis) {
    System.out.printf("  %-22s %5.0f ms = %.1f fetches%n", which, millis, millis / fetchMillis);
  }
}
