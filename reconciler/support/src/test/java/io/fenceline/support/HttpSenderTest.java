package io.fenceline.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.support.HttpSender.SendException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The sender against a loopback socket that replies with fixed bytes. */
@Timeout(120)
class HttpSenderTest {
  private static final Duration LONG = Duration.ofSeconds(60);
  private static final Duration SHORT = Duration.ofSeconds(1);
  private static final String UNFINISHED = "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf";

  private final HttpSender sender = HttpSender.forPlainHttp(LONG);
  private final ServerSocket server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
  private final HttpRequest request =
      HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + server.getLocalPort() + "/sesame"))
          .POST(HttpRequest.BodyPublishers.noBody())
          .build();

  HttpSenderTest() throws IOException {}

  @AfterEach
  void stop() throws IOException {
    server.close();
  }

  @Test
  void theTimeLimitCoversTheBodyAndClosesTheConnection(@TempDir Path directory) throws IOException {
    CompletableFuture<Void> closed = reply(UNFINISHED, false);
    assertThatThrownBy(() -> sender.send(request, SHORT, 1)).hasMessage("timed out");
    closed.join();

    closed = reply(UNFINISHED, false);
    assertThatThrownBy(sender.sendAsync(request, SHORT)::join)
        .cause()
        .isInstanceOf(SendException.class)
        .hasMessage("timed out");
    closed.join();

    closed = reply(UNFINISHED, false);
    Path file = Files.createFile(directory.resolve("download"));
    assertThatThrownBy(() -> sender.download(request, file, SHORT)).hasMessage("timed out");
    closed.join();
  }

  @Test
  void theSizeLimitIsExact() throws IOException {
    var unused = reply(withBodyOf(1 << 20), true);
    assertThat(sender.send(request, LONG, 1).body()).hasSize(1 << 20);

    unused = reply(withBodyOf((1 << 20) + 1), true);
    assertThatThrownBy(() -> sender.send(request, LONG, 1))
        .hasMessage("its reply is larger than 1 MiB");
  }

  @Test
  void aRedirectIsReturnedAndNotFollowed() throws IOException {
    var unused = reply("HTTP/1.1 307 Moved\r\nLocation: /x\r\nContent-Length: 0\r\n\r\n", true);

    assertThat(sender.send(request, LONG, 1).statusCode()).isEqualTo(307);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "POST /sesame HTTP/1.1\r\n\r\n",
        "HTTP/1.1 /sesame",
        "HTTP/1.1 200 OK\r\nLocation: /sesame",
        "HTTP/1.1 200 OK\r\n/sesame: x\r\n\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: sesame\r\n\r\n"
      })
  void anErrorDoesNotQuoteAMalformedReply(String reply) {
    var unused = reply(reply, true);

    assertThatThrownBy(() -> sender.send(request, LONG, 1))
        .isInstanceOfSatisfying(SendException.class, e -> assertThat(e.wasCutOff()).isTrue())
        .hasMessageNotContaining("sesame");
  }

  private static String withBodyOf(int bytes) {
    return "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s"
        .formatted(bytes, "x".repeat(bytes));
  }

  /** Replies to one connection. The future completes when the client has closed it. */
  private CompletableFuture<Void> reply(String text, boolean thenHangUp) {
    return CompletableFuture.runAsync(
        () -> {
          try (Socket client = server.accept()) {
            client.getInputStream().readNBytes(1);
            client.getOutputStream().write(text.getBytes(UTF_8));
            if (thenHangUp) {
              client.shutdownOutput();
            }
            client.getInputStream().readAllBytes();
          } catch (IOException reset) {
            // A client that closes with unread data resets the connection.
          }
        },
        task -> new Thread(task).start());
  }
}
