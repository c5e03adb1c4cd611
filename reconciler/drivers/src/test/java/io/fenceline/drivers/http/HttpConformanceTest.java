package io.fenceline.drivers.http;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Relay;
import io.fenceline.conformance.Repair;
import io.fenceline.driver.Driver;
import io.fenceline.drivers.ServerTls;
import io.fenceline.drivers.http.TestServer.Asked;
import io.fenceline.drivers.http.TestServer.Said;
import io.fenceline.testkit.TestCertificate;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A firewall that is one flag, over TLS. */
class HttpConformanceTest extends DriverConformance {
  private volatile boolean blocking;
  private String fingerprint;
  private TestServer server;
  private Relay relay;

  @BeforeEach
  void start(@TempDir Path dir) throws IOException {
    TestCertificate certificate = TestCertificate.selfSigned(dir, "fw");
    fingerprint = certificate.fingerprint();
    server = TestServer.secure(ServerTls.as(certificate), false);
    server.behaviour = this::obey;
    relay = new Relay(server.port());
  }

  @AfterEach
  void stop() throws IOException {
    if (relay != null) {
      relay.close();
      server.close();
    }
  }

  private Said obey(Asked asked) {
    String action = asked.body().path("action").asString();
    if (action.endsWith("fence")) {
      blocking = action.equals("fence");
    }
    return pretend(asked);
  }

  private Said pretend(Asked asked) {
    return switch (asked.body().path("action").asString()) {
      case "check" -> new Said(200, "{\"state\":\"" + (blocking ? "" : "NOT_") + "FENCED\"}");
      case "fence", "unfence" -> new Said(204, "");
      default -> new Said(501, "");
    };
  }

  @Override
  protected Driver driver() {
    return new HttpDriver();
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of(
        "url",
        "https://127.0.0.1:" + relay.port() + "/fw",
        "fingerprint",
        fingerprint,
        "token",
        Map.of("secret", "api"),
        "connect_seconds",
        60);
  }

  @Override
  protected List<Map<String, Object>> otherSpellings() {
    return List.of(Map.of("url", "HTTPS://127.0.0.1:" + relay.port() + "/fw/", "args", List.of()));
  }

  @Override
  protected Map<String, String> secrets() {
    return Map.of("api", "t0ken-of-the-firewall");
  }

  @Override
  protected boolean isEngaged() {
    return blocking;
  }

  @Override
  protected Repair cause(Fault fault) {
    return switch (fault) {
      case DEAD -> relay.kill();
      case HUNG -> relay.hang();
      case LYING -> instead(this::pretend);
      case ECHOING -> instead(asked -> new Said(403, asked.headers().getFirst("Authorization")));
    };
  }

  private Repair instead(Function<Asked, Said> behaviour) {
    server.behaviour = behaviour;
    return () -> server.behaviour = this::obey;
  }

  @Override
  protected int openConnections() {
    return relay.openConnections();
  }
}
