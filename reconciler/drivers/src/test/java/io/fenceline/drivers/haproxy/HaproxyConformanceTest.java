package io.fenceline.drivers.haproxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Driver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A server's fence in a real HAProxy, behind a go-between that passes commands on or does not. */
class HaproxyConformanceTest extends DriverConformance {
  private static final Pattern CHANGE = Pattern.compile("@!\\d+ (set|shutdown|commit) .*");

  @TempDir Path directory;
  Haproxy proxy;

  private final AtomicInteger connections = new AtomicInteger();
  private final ExecutorService threads = Executors.newSingleThreadExecutor();
  private ServerSocket listener;
  private volatile @Nullable Fault fault;

  @BeforeEach
  void start() throws IOException {
    proxy = new Haproxy(directory);
    listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    threads.execute(this::serve);
  }

  @AfterEach
  void stop() throws IOException {
    listener.close();
    threads.shutdown();
    proxy.close();
  }

  @Override
  protected Driver driver() {
    return new HaproxyDriver();
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of("master_sockets", sockets(), "server", Map.of("backend", "db", "name", "dc1"));
  }

  @Override
  protected boolean isEngaged() throws IOException {
    return !FrontendClient.canWrite("127.0.1.5", proxy.tcpPort);
  }

  @Override
  protected Repair cause(Fault wanted) {
    fault = wanted;
    return () -> fault = null;
  }

  @Override
  protected int openConnections() {
    return connections.get();
  }

  List<String> sockets() {
    return List.of("127.0.0.1:" + listener.getLocalPort());
  }

  private void serve() {
    while (!listener.isClosed()) {
      try (Socket client = listener.accept()) {
        connections.set(1);
        answer(client);
      } catch (IOException ended) {
        // The driver hung up, or the test is over.
      } finally {
        connections.set(0);
      }
    }
  }

  private void answer(Socket client) throws IOException {
    Fault now = fault;
    String command = new String(client.getInputStream().readAllBytes(), UTF_8).strip();
    if (now == Fault.HUNG) {
      awaitHangUp(client);
    } else if (now != Fault.DEAD) {
      String answer =
          now == Fault.ECHOING
              ? "Permission denied\n\n"
              : now == Fault.LYING && CHANGE.matcher(command).matches()
                  ? "\n"
                  : RuntimeApiSocket.parse(proxy.file("master"))
                      .exchange(command, Deadline.after(Haproxy.TIMEOUT));
      client.getOutputStream().write(answer.getBytes(UTF_8));
    }
  }

  /** The driver has already ended its output, so only writing shows when it has gone. */
  private static void awaitHangUp(Socket client) {
    Haproxy.eventually()
        .until(
            () -> {
              try {
                client.getOutputStream().write(' ');
                return false;
              } catch (IOException gone) {
                return true;
              }
            });
  }
}
