package io.fenceline.drivers.support;

import static io.fenceline.drivers.TestHost.call;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class HttpsClientTest {
  private static final TlsSettings TLS =
      TlsSettings.of(new Settings(Map.of()), new TestHost(Path.of("")));

  private final HttpsClient https = new HttpsClient("the array", Duration.ofSeconds(60), 1);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private ServerSocket server;
  private HttpsClient.Request get;

  @BeforeEach
  void listen() throws IOException {
    server = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
    get = HttpsClient.Request.of("GET", URI.create("http://127.0.0.1:" + server.getLocalPort()));
  }

  @AfterEach
  void leavesNoThread() throws IOException {
    await()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofSeconds(60))
        .until(
            () ->
                Thread.getAllStackTraces().keySet().stream()
                    .noneMatch(thread -> thread.getName().equals("fenceline-https")));
    server.close();
    threads.shutdownNow();
  }

  /** Completes, with the request, only once the client has closed its connection. */
  private Future<String> answer(String reply, boolean hangUp) {
    return threads.submit(
        () -> {
          try (Socket socket = server.accept()) {
            socket.getOutputStream().write(reply.getBytes(UTF_8));
            if (hangUp) {
              socket.shutdownOutput();
            }
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
          } catch (IOException reset) {
            return "";
          }
        });
  }

  private HttpsClient.Response send(HttpsClient.Request request, Deadline deadline) {
    return https.send(request, TLS, List.of(), deadline);
  }

  @Test
  void sendsOnceFollowsNoRedirectAndCloses() throws Exception {
    Future<String> request =
        answer("HTTP/1.1 307 Moved\r\nLOCATION: /b\r\nContent-Length: 2\r\n\r\né", false);
    HttpsClient.Response response =
        send(
            HttpsClient.Request.of("PATCH", get.url().resolve("/a%20b?c=d"))
                .body("text/plain", "é"),
            call().deadline());
    assertThat(response.status()).isEqualTo(307);
    assertThat(response.header("Location")).hasValue("/b");
    assertThat(response.body()).isEqualTo("é");
    assertThat(request.get())
        .startsWith("PATCH /a%20b?c=d HTTP/1.1\r\n")
        .contains("Content-Length: 2\r\n", "Content-Type: text/plain\r\n")
        .endsWith("\r\n\r\né");
  }

  @Test
  void theDeadlineCoversTheBody() {
    var unused = answer("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{}", false);
    assertThatThrownBy(() -> send(get, Deadline.after(Duration.ofMillis(300))))
        .isInstanceOf(NoAnswerException.class)
        .hasMessageContaining("the deadline");
  }

  @Test
  void theConnectTimeoutCoversTheHandshake() {
    HttpsClient.Request secure =
        HttpsClient.Request.of("GET", URI.create("https://127.0.0.1:" + server.getLocalPort()));
    HttpsClient impatient = new HttpsClient("the array", Duration.ofMillis(100), 1);
    assertThatThrownBy(() -> impatient.send(secure, TLS, List.of(), call().deadline()))
        .isInstanceOf(NoAnswerException.class)
        .hasMessageContaining("no connection in 100 ms");
  }

  @Test
  void anInterruptClosesTheConnection() throws IOException {
    Future<HttpsClient.Response> call = threads.submit(() -> send(get, call().deadline()));
    try (Socket socket = server.accept()) {
      assertThat(socket.getInputStream().read()).isEqualTo('G');
      call.cancel(true);
      socket.setSoTimeout(60_000);
      assertThat(socket.getInputStream().readAllBytes()).startsWith('E', 'T');
    }
  }

  @Test
  void aClosedPortIsNoAnswer() {
    URI url = URI.create("http://127.0.0.1:" + Services.freePort());
    assertThatThrownBy(() -> send(HttpsClient.Request.of("GET", url), call().deadline()))
        .isInstanceOf(NoAnswerException.class)
        .hasMessageContaining("cannot connect");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{}",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n9\r\n{}"
      })
  void hangingUpIsNoAnswer(String reply) throws Exception {
    Future<String> closed = answer(reply, true);
    assertThatThrownBy(() -> send(get, call().deadline())).isInstanceOf(NoAnswerException.class);
    closed.get();
  }

  @Test
  void anOversizedReplyOrAnotherProtocolIsARefusal() throws Exception {
    Map<String, String> replies =
        Map.of(
            "HTTP/1.1 200 OK\r\n\r\n" + "x".repeat(2 << 20),
            "larger than 1 MiB",
            "HTTP/1.1 200 OK\r\n" + "A: b\r\n".repeat(200),
            "not valid HTTP",
            "SSH-2.0-OpenSSH\r\n",
            "not valid HTTP");
    for (Map.Entry<String, String> reply : replies.entrySet()) {
      Future<String> closed = answer(reply.getKey(), false);
      assertThatThrownBy(() -> send(get, call().deadline()))
          .isExactlyInstanceOf(ConfigurationException.class)
          .hasMessageContaining(reply.getValue());
      closed.get();
    }
  }

  @Test
  void aHeaderWithALineBreakIsRefusedUnquoted() {
    assertThatThrownBy(() -> get.header("Authorization", "Bearer s3cret\r\nOther: b"))
        .isExactlyInstanceOf(ConfigurationException.class)
        .hasMessageNotContaining("s3cret");
  }
}
