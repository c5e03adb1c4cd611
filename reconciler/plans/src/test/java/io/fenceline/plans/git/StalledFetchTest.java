package io.fenceline.plans.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A server that never finishes its reply, and is never silent for long enough to time out. */
@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class StalledFetchTest {
  private static final String OK =
      "HTTP/1.1 200 OK\r\nContent-Type: application/x-git-upload-pack-advertisement\r\n";
  private static final String REFS = "001e# service=git-upload-pack\n0000fff0";

  @TempDir Path dir;

  static Stream<Arguments> replies() {
    return Stream.of(
        Arguments.of(OK + "Padding: ", "x"),
        Arguments.of(OK + "Content-Length: 999999\r\n\r\n" + REFS, "x"),
        Arguments.of(
            OK + "Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n".formatted(REFS.length(), REFS),
            "1\r\nx\r\n"));
  }

  @ParameterizedTest
  @MethodSource("replies")
  void isAbandonedAndItsConnectionClosed(String start, String drip) throws Exception {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      CompletableFuture<Void> hungUp =
          CompletableFuture.runAsync(
              () -> trickle(server, start, drip), task -> new Thread(task).start());
      GitOptions options =
          GitOptions.of("http://127.0.0.1:" + server.getLocalPort() + "/repo", "main", "", dir)
              .withTimeout(Duration.ofSeconds(1));

      assertThatThrownBy(() -> new PullRequestFetcher(options).fetch("refs/pull/1/head"))
          .hasMessageContaining("no result within 1.0 s, so the fetch is abandoned");
      hungUp.get(20, TimeUnit.SECONDS);
    }
  }

  private static void trickle(ServerSocket server, String start, String drip) {
    try (Socket client = server.accept()) {
      OutputStream out = client.getOutputStream();
      for (String text = start; ; text = drip) {
        out.write(text.getBytes(UTF_8));
        LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
      }
    } catch (IOException hungUp) {
      // This is what the test waits for.
    }
  }
}
