package io.fenceline.drivers.haproxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.driver.Deadline;
import io.fenceline.drivers.support.NoAnswerException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Stands before a real HAProxy's master socket, and passes commands on or does not. */
final class FaultyMaster implements AutoCloseable {
  private static final Pattern CHANGE = Pattern.compile("@!\\d+ (set|shutdown|commit) .*");

  private final AtomicInteger connections = new AtomicInteger();
  private final ExecutorService threads = Executors.newSingleThreadExecutor();
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final Haproxy proxy;
  private volatile @Nullable Fault fault;

  FaultyMaster(Haproxy proxy) throws IOException {
    this.proxy = proxy;
    threads.execute(this::serve);
  }

  List<String> sockets() {
    return List.of("127.0.0.1:" + listener.getLocalPort());
  }

  Repair cause(Fault wanted) {
    fault = wanted;
    return () -> fault = null;
  }

  int openConnections() {
    return connections.get();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdown();
  }

  private void serve() {
    while (!listener.isClosed()) {
      try (Socket client = listener.accept()) {
        connections.set(1);
        answer(client);
      } catch (IOException | NoAnswerException ended) {
        // The driver or an exiting worker hung up, or the test is over.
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
