package io.fenceline.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.model.access.TokenRole;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.eclipse.jetty.io.ByteArrayEndPoint;
import org.eclipse.jetty.io.EndPoint;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients that stall, never read, or are too many, and what the others then get. */
class SlowClientsTest extends ApiFixture {
  private static final String LEASE = "GET " + PLAN + "/lease?site=dc1 HTTP/1.1|TOKEN||";
  private static final int ANSWER_MILLIS = 5000;

  private final List<Socket> sockets = new ArrayList<>();

  @AfterEach
  void hangUp() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "GET /healthz HTTP/1.1|X-Unfinished: ",
        "POST " + PLAN + "/pause HTTP/1.1|TOKEN|Content-Length: 99||{",
        "POST " + PLAN + "/pause HTTP/1.1|Transfer-Encoding: chunked||9|{",
        "POST /api/v1/webhook HTTP/1.1|Content-Length: 99||{",
        "POST /api/v1/restore HTTP/1.1|TOKEN|Content-Length: 99||{",
        LEASE
      })
  void stalledConnectionsPastTheLimitKeepNobodyOut(String request) throws IOException {
    webhookSecret = Optional.of("secret");
    for (int i = 0; i < MAX_CONNECTIONS + 50; i++) {
      open(request);
    }

    assertOthersAreAnswered();
    await().until(() -> countOpen() <= MAX_CONNECTIONS);
  }

  @Test
  void clientsThatNeverReadHoldNoThread() throws IOException {
    for (int i = 0; i < 70; i++) {
      open("GET /api/v1/openapi.json HTTP/1.1|TOKEN||".repeat(60));
    }

    assertOthersAreAnswered();
  }

  @Test
  void aLeaseClientKeepsItsConnectionThroughAFloodOfNewOnes() throws IOException {
    Socket client = open(LEASE);
    assertThat(statusOf(client)).contains(" 200 ");
    for (int i = 0; i < 2 * MAX_CONNECTIONS; i++) {
      open("");
    }

    await().until(() -> countOpen() <= MAX_CONNECTIONS);
    assertThat(isOpen(client)).isTrue();
  }

  @Test
  void largeBodiesAreDroppedAndASmallOneIsNot() throws IOException {
    Socket command = open("POST " + PLAN + "/abort HTTP/1.1|TOKEN|Content-Length: 2||{");
    for (int i = 0; i < 40; i++) {
      open("POST /api/v1/webhook HTTP/1.1|Content-Length: " + GitRoutes.MAX_WEBHOOK_BYTES + "||{");
    }

    await().until(() -> countOpen() <= 16);
    command.getOutputStream().write('}');
    assertThat(statusOf(command)).contains(" 202 ");
  }

  @Test
  void aLaneStartsRequestsInTurnAndRefusesWhenItsQueueIsFull() throws InterruptedException {
    Semaphore started = new Semaphore(0);
    try (RequestLane lane = new RequestLane(RequestLane.Kind.HISTORIES)) {
      for (int i = 0; i < 16 + RequestLane.MAX_WAITING; i++) {
        assertThat(lane.enter(started::release)).isTrue();
      }
      assertThat(lane.enter(started::release)).isFalse();
      started.acquire(16);
      assertThat(started.availablePermits()).isZero();

      lane.leave();
      started.acquire();
      assertThat(lane.enter(started::release)).isTrue();
    }
  }

  @Test
  void addressesTakeTurnsAtHandshakesAndTheNewestGoesFirst() throws IOException {
    Deque<Runnable> threads = new ArrayDeque<>();
    HandshakeQueue queue = new HandshakeQueue(threads::add);
    InetAddress flooder = InetAddress.getByName("192.0.2.1");
    List<String> order = new ArrayList<>();
    EndPoint closed = new ByteArrayEndPoint();
    queue.add(flooder, closed, () -> order.add("closed"));
    List.of("old", "new")
        .forEach(name -> queue.add(flooder, new ByteArrayEndPoint(), () -> order.add(name)));
    queue.add(
        InetAddress.getByName("192.0.2.2"), new ByteArrayEndPoint(), () -> order.add("other"));
    queue.remove(flooder, closed);

    while (!threads.isEmpty()) {
      threads.pop().run();
    }
    assertThat(order).containsExactly("new", "other", "old");
  }

  @Test
  void theLimitLeavesHalfTheDescriptorsAndMostOfTheHeap() {
    assertThat(LimitedConnector.limitFor(1024, 8L << 30)).isEqualTo(512);
    assertThat(LimitedConnector.limitFor(524_288, 256 << 20)).isEqualTo(1024);
    assertThat(LimitedConnector.limitFor(524_288, 8L << 30)).isEqualTo(10_000);
  }

  private void assertOthersAreAnswered() throws IOException {
    for (String request :
        List.of(
            LEASE,
            "HEAD " + PLAN + "/active?site=dc1 HTTP/1.1|TOKEN||",
            "GET /readyz HTTP/1.1||",
            "GET /api/v1/status HTTP/1.1|TOKEN||")) {
      assertThat(statusOf(open(request))).as(request).contains(" 200 ");
    }
    assertThat(statusOf(open("POST " + PLAN + "/abort HTTP/1.1|TOKEN|Content-Length: 2||{}")))
        .contains(" 202 ");
  }

  /** In the text, a bar ends a line and TOKEN stands for an admin's header. */
  private Socket open(String text) throws IOException {
    URI url = URI.create(server.url());
    Socket socket = new Socket();
    sockets.add(socket);
    socket.setReceiveBufferSize(2048);
    socket.connect(new InetSocketAddress(url.getHost(), url.getPort()), ANSWER_MILLIS);
    String request =
        text.replace("HTTP/1.1|", "HTTP/1.1|Host: node|")
            .replace("|", "\r\n")
            .replace("TOKEN", "Authorization: Bearer " + tokens.get(TokenRole.ADMIN));
    socket.getOutputStream().write(request.getBytes(UTF_8));
    return socket;
  }

  private static String statusOf(Socket socket) throws IOException {
    socket.setSoTimeout(ANSWER_MILLIS);
    return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
  }

  private long countOpen() {
    return sockets.stream().filter(SlowClientsTest::isOpen).count();
  }

  private static boolean isOpen(Socket socket) {
    try {
      socket.setSoTimeout(1);
      socket.getInputStream().readAllBytes();
      return false;
    } catch (IOException e) {
      return e instanceof SocketTimeoutException;
    }
  }
}
