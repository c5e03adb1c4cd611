package io.fenceline.drivers.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A device on loopback that answers as it is told, and keeps what it was asked. */
final class TestServer implements AutoCloseable {
  record Asked(String line, Headers headers, JsonNode body) {}

  record Said(int status, String body) {}

  final List<Asked> asked = new CopyOnWriteArrayList<>();
  volatile Function<Asked, Said> behaviour = request -> new Said(204, "");
  private final HttpServer server;

  private TestServer(HttpServer server) throws IOException {
    this.server = server;
    server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::answer);
    server.start();
  }

  static TestServer plain() throws IOException {
    return new TestServer(HttpServer.create());
  }

  static TestServer secure(SSLContext tls, boolean needsClientCertificate) throws IOException {
    HttpsServer server = HttpsServer.create();
    server.setHttpsConfigurator(
        new HttpsConfigurator(tls) {
          @Override
          public void configure(HttpsParameters connection) {
            SSLParameters parameters = tls.getDefaultSSLParameters();
            parameters.setNeedClientAuth(needsClientCertificate);
            connection.setSSLParameters(parameters);
          }
        });
    return new TestServer(server);
  }

  int port() {
    return server.getAddress().getPort();
  }

  void always(int status, String body) {
    behaviour = request -> new Said(status, body);
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      Asked request =
          new Asked(
              exchange.getRequestMethod() + " " + exchange.getRequestURI(),
              exchange.getRequestHeaders(),
              JsonMapper.shared().readTree(exchange.getRequestBody().readAllBytes()));
      asked.add(request);
      Said said = behaviour.apply(request);
      byte[] body = said.body().getBytes(UTF_8);
      exchange.getResponseHeaders().set("Location", "/elsewhere");
      exchange.sendResponseHeaders(said.status(), body.length == 0 ? -1 : body.length);
      if (body.length > 0) {
        exchange.getResponseBody().write(body);
      }
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
