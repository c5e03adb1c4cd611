package io.fenceline.cli.action;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiPath;
import io.fenceline.api.ApiRequest;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.plan.Selector;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** How a selection is worked through, before a node that answers as the test says. */
@Timeout(60)
class BatchTest implements Batch.PlanAction {
  private record Reply(int status, String json) {}

  private static final Reply ACCEPTED =
      new Reply(202, "{\"operation\":\"op-1\",\"message\":\"ok\"}");
  private static final Reply UNPROVEN =
      new Reply(
          409,
          "{\"detail\":\"no\",\"refusals\":[{\"code\":\"UNPROVEN\",\"message\":\"no\",\"next\":\"fence\"}]}");
  private static final String PLAN =
      "{\"plan\":\"p%02d\",\"can_fail_over\":true,\"paused\":false,\"orphaned\":false,\"held\":false,"
          + "\"state\":\"PENDING\",\"attention\":[],\"sites\":{}}";
  private static final String COMPLETED =
      "{\"items\":[{\"tick\":1,\"at\":\"2027-01-01T00:00:00Z\",\"event\":\"COMPLETED\",\"message\":\"ok\",\"operation\":\"op-1\",\"evidence\":[]}]}";

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicInteger posts = new AtomicInteger();
  private final StringWriter shown = new StringWriter();
  private HttpServer server;

  @AfterEach
  void stop() {
    server.stop(0);
    threads.shutdownNow();
  }

  @Test
  void asManyPlansAreWorkedOnAtOnceAsWasAskedAndNoMore() throws IOException {
    AtomicInteger open = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    CompletableFuture<Void> gate = new CompletableFuture<>();
    serve(
        9,
        number -> {
          most.accumulateAndGet(open.incrementAndGet(), Math::max);
          gate.join();
          open.decrementAndGet();
          return ACCEPTED;
        });

    var exit = CompletableFuture.supplyAsync(() -> run(3, WaitMode.UNTIL_ACCEPTED), threads);
    await().until(() -> open.get() >= 3);
    gate.complete(null);

    assertThat(exit.join()).isEqualTo(Exit.DONE);
    assertThat(most).hasValue(3);
    assertThat(shown.toString()).contains("9 plans: 9 accepted.");
  }

  @Test
  void aPlanWithoutProofIsAskedAgainOnlyWhileOthersGetThrough() throws IOException {
    serve(3, number -> number == 1 || number == 4 ? ACCEPTED : UNPROVEN);

    assertThat(run(1, WaitMode.UNTIL_BLOCKED)).isEqualTo(Exit.NO);

    assertThat(posts).hasValue(3 + 2 + 1);
    assertThat(shown.toString()).contains("3 plans: 2 done, 1 refused.");
  }

  @Test
  void afterTwentyUnansweredRequestsTheRestAreNotTried() throws IOException {
    serve(25, number -> new Reply(503, "{\"detail\":\"no leader answered\"}"));

    assertThat(run(1, WaitMode.UNTIL_BLOCKED)).isEqualTo(Exit.UNKNOWN);

    assertThat(posts).hasValue(20);
    assertThat(shown.toString()).contains("25 plans: 5 not run, 20 unknown.");
  }

  private Exit run(int parallel, WaitMode waitMode) {
    URI url = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    Screen screen = new Screen(new PrintWriter(shown), false);
    return new Batch(new ApiClient(List.of(url), "token"), screen, waitMode)
        .run(this, Selector.ALL, parallel);
  }

  private void serve(int plans, IntFunction<Reply> onPost) throws IOException {
    String list =
        IntStream.range(0, plans)
            .mapToObj(PLAN::formatted)
            .collect(joining(",", "{\"items\":[", "]}"));
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(threads);
    server.createContext(
        "/",
        exchange -> {
          String path = exchange.getRequestURI().getPath();
          if (path.endsWith(route())) {
            send(exchange, onPost.apply(posts.incrementAndGet()));
          } else if (path.endsWith("/history")) {
            send(exchange, new Reply(200, COMPLETED));
          } else {
            send(
                exchange,
                path.equals(ApiPath.PLANS.text()) ? new Reply(200, list) : new Reply(503, "{}"));
          }
        });
    server.start();
  }

  private static void send(HttpExchange exchange, Reply reply) throws IOException {
    try (exchange) {
      byte[] body = reply.json.getBytes(UTF_8);
      exchange.getResponseHeaders().add("Content-Type", "application/json");
      exchange.sendResponseHeaders(reply.status, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  @Override
  public String route() {
    return "resume";
  }

  @Override
  public Optional<String> reasonToSkip(PlanStatus plan) {
    return Optional.empty();
  }

  @Override
  public ApiRequest requestFor(PlanStatus plan) {
    return new ApiRequest.Resume("a test", null);
  }
}
