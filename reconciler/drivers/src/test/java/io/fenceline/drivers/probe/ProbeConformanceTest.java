package io.fenceline.drivers.probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Relay;
import io.fenceline.conformance.Repair;
import io.fenceline.driver.Driver;
import io.fenceline.drivers.PostgresEcho;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;

/** Each kind of probe, on loopback. */
class ProbeConformanceTest {
  abstract static class Probe extends DriverConformance {
    @AutoClose Relay relay;

    @Override
    protected Driver driver() {
      return new ProbeDriver();
    }

    @Override
    protected boolean isEngaged() {
      throw new AssertionError("a probe fences nothing");
    }

    @Override
    protected int openConnections() {
      return relay.openConnections();
    }

    @Override
    protected Repair cause(Fault fault) throws IOException {
      return fault == Fault.HUNG ? relay.hang() : relay.kill();
    }
  }

  @Nested
  class Tcp extends Probe {
    private int port;

    /** All that this probe asks is to be let in, which a hung relay does. */
    @BeforeEach
    void listen() {
      relay = new Relay(Services.freePort());
      Repair unused = relay.hang();
      port = relay.port();
    }

    @Override
    protected Map<String, Object> settings() {
      return Map.of("tcp", "127.0.0.1:" + port);
    }

    @Override
    protected Set<Fault> impossibleFaults() {
      return Set.of(Fault.HUNG);
    }

    @Override
    protected Repair cause(Fault dead) {
      port = Services.freePort();
      return () -> port = relay.port();
    }
  }

  @Nested
  class Http extends Probe {
    private HttpServer server;

    @BeforeEach
    void listen() throws IOException {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
      server.createContext(
          "/",
          exchange -> {
            try (exchange) {
              exchange.sendResponseHeaders(200, 2);
              exchange.getResponseBody().write("ok".getBytes(UTF_8));
            }
          });
      server.start();
      relay = new Relay(server.getAddress().getPort());
    }

    @AfterEach
    void stop() {
      server.stop(0);
    }

    @Override
    protected Map<String, Object> settings() {
      return Map.of("http", "http://127.0.0.1:" + relay.port() + "/health");
    }

    /** A probe may begin before the last one's connection is back in the pool. */
    @Override
    protected int pooledConnections() {
      return 3;
    }
  }

  @Nested
  class Postgres extends Probe {
    @AutoClose
    private final PostgresServer server = PostgresServer.primary(ServerLocation.loopback());

    @BeforeEach
    void listen() {
      PostgresEcho.createRole(server);
      relay = new Relay(server.port());
    }

    @Override
    protected Map<String, Object> settings() {
      return Map.of(
          "postgres",
          Map.of(
              "host",
              "127.0.0.1",
              "port",
              relay.port(),
              "user",
              PostgresEcho.USER,
              "password",
              PostgresEcho.PASSWORD));
    }

    @Override
    protected Map<String, String> secrets() {
      return PostgresEcho.SECRETS;
    }

    @Override
    protected Repair cause(Fault fault) throws IOException {
      return fault == Fault.ECHOING ? PostgresEcho.begin(server) : super.cause(fault);
    }
  }
}
