package io.fenceline.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** A node on loopback that answers what a test tells it to. */
public final class StubNode implements AutoCloseable {
  public static final String TOKEN = "the-viewer-token";

  public record Reply(int status, String json) {}

  public final AtomicInteger gets = new AtomicInteger();
  public volatile Supplier<Reply> onGet = () -> lease(true, 6);
  volatile Reply onPost = new Reply(404, "{}");
  private final HttpServer server;

  public StubNode() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            Reply reply = exchange.getRequestMethod().equals("GET") ? onGet.get() : onPost;
            byte[] body = reply.json().getBytes(UTF_8);
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            exchange.sendResponseHeaders(reply.status(), body.length);
            exchange.getResponseBody().write(body);
            gets.incrementAndGet();
          }
        });
    server.start();
  }

  public static Reply lease(boolean active, long generation) {
    return new Reply(
        200, body(true, active, generation, (active ? "dc1" : "dc2") + " holds the plan"));
  }

  public static Reply unknown() {
    return new Reply(503, body(false, false, 0, "the store is unreachable"));
  }

  private static String body(boolean known, boolean active, long generation, String detail) {
    return """
        {"plan":"erp","site":"dc1","known":%s,"active":%s,"generation":%d,"answered_by":"n1","detail":"%s","stale":false}
        """
        .formatted(known, active, generation, detail);
  }

  public Map<String, String> environment() {
    return Map.of(
        "FENCELINE_SERVER",
        "http://127.0.0.1:" + server.getAddress().getPort(),
        "FENCELINE_TOKEN",
        TOKEN);
  }

  CommandRun runLine(String line) {
    return CommandRun.of(environment(), line.split(" ", -1));
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
