package io.fenceline.server.notify;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import io.fenceline.engine.store.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import tools.jackson.databind.JsonNode;

/** A receiver on loopback, which keeps what it is sent. */
public final class FakeWebhookReceiver implements AutoCloseable {
  /** As a status: it sends the headers of a success, and never the rest. */
  public static final int HANGS = 0;

  public final List<Request> requests = new CopyOnWriteArrayList<>();
  public volatile int status = 204;
  public volatile Map<String, String> replyHeaders = Map.of();
  private final HttpServer server;

  /** One request. */
  public record Request(String path, Headers headers, String body) {
    public JsonNode json() {
      return Json.MAPPER.readTree(body);
    }
  }

  public FakeWebhookReceiver() throws IOException {
    this(HttpServer.create());
  }

  FakeWebhookReceiver(HttpServer unbound) throws IOException {
    server = unbound;
    server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          int answer = status;
          String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
          requests.add(
              new Request(exchange.getRequestURI().getPath(), exchange.getRequestHeaders(), body));
          replyHeaders.forEach(exchange.getResponseHeaders()::set);
          if (answer == HANGS) {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().flush();
          } else {
            exchange.sendResponseHeaders(answer, -1);
            exchange.close();
          }
        });
    server.start();
  }

  public String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/secret-path";
  }

  /** The events of a webhook's requests so far. */
  public List<JsonNode> events() {
    return requests.stream().flatMap(each -> each.json().path("events").valueStream()).toList();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
