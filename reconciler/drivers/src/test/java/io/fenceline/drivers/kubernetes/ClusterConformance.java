package io.fenceline.drivers.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Relay;
import io.fenceline.conformance.Repair;
import io.fenceline.driver.Driver;
import io.fenceline.drivers.support.TlsSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** The real API server, behind a go-between that causes the faults and plays the controller. */
abstract class ClusterConformance extends DriverConformance {
  private final TestCluster cluster;
  private final Map<String, Object> changes;
  private HttpsServer between;
  private Relay relay;
  private volatile @Nullable Fault fault;

  /** Requests for this path get no answer. */
  volatile String ignoredPath = "";

  ClusterConformance(TestCluster cluster, Map<String, Object> changes) {
    this.cluster = cluster;
    this.changes = changes;
  }

  @BeforeEach
  void listen() throws IOException {
    TlsSettings identity =
        new TlsSettings(
            Optional.empty(),
            Optional.empty(),
            Optional.of(cluster.ca),
            Optional.of(cluster.read("server.key")));
    between = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    between.setHttpsConfigurator(new HttpsConfigurator(identity.context()));
    between.createContext("/", this::pass);
    between.start();
    relay = new Relay(between.getAddress().getPort());
  }

  @AfterEach
  void stopListening() throws IOException {
    relay.close();
    between.stop(0);
  }

  @Override
  protected Driver driver() {
    return new KubernetesDriver();
  }

  @Override
  protected Map<String, Object> settings() {
    return at("https://127.0.0.1:" + relay.port());
  }

  @Override
  protected List<Map<String, Object>> otherSpellings() {
    return List.of(at("https://127.0.0.1:" + relay.port() + "/"));
  }

  @Override
  protected Map<String, String> secrets() {
    return Map.of("ca", cluster.ca, "token", TestCluster.TOKEN);
  }

  @Override
  protected Repair cause(Fault wanted) {
    return switch (wanted) {
      case DEAD -> relay.kill();
      case HUNG -> relay.hang();
      case LYING, ECHOING -> {
        fault = wanted;
        yield () -> fault = null;
      }
    };
  }

  @Override
  protected int openConnections() {
    return relay.openConnections();
  }

  private Map<String, Object> at(String url) {
    Map<String, Object> settings = cluster.settings(changes);
    settings.put("url", url);
    return settings;
  }

  private void pass(HttpExchange exchange) throws IOException {
    if (exchange.getRequestURI().getPath().equals(ignoredPath)) {
      return;
    }
    try (exchange) {
      String method = exchange.getRequestMethod();
      String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      if (fault == Fault.ECHOING) {
        reply(
            exchange,
            401,
            "{\"message\": \"" + exchange.getRequestHeaders().getFirst("Authorization") + "\"}");
      } else if (fault == Fault.LYING && !method.equals("GET")) {
        reply(exchange, 200, "{}");
      } else {
        HttpResponse<String> answer =
            cluster.exchange(TestCluster.TOKEN, method, exchange.getRequestURI().toString(), body);
        if (method.equals("PATCH")) {
          cluster.observe(TestCluster.STATEFUL_SET);
        }
        reply(exchange, answer.statusCode(), answer.body());
      }
    }
  }

  private static void reply(HttpExchange exchange, int status, String body) throws IOException {
    byte[] bytes = body.getBytes(UTF_8);
    exchange.sendResponseHeaders(status, bytes.length);
    exchange.getResponseBody().write(bytes);
  }
}
