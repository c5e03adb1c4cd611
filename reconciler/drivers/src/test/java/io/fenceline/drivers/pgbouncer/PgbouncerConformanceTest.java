package io.fenceline.drivers.pgbouncer;

import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Relay;
import io.fenceline.conformance.Repair;
import io.fenceline.conformance.RouteConformance;
import io.fenceline.driver.Driver;
import io.fenceline.driver.RouteDestination;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PgbouncerServer;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;

/** A real PgBouncer. Only dc1 has a server. */
class PgbouncerConformanceTest extends RouteConformance {
  @AutoClose
  private final PostgresServer server = PostgresServer.primary(ServerLocation.loopback());

  @AutoClose
  private final PgbouncerServer pooler =
      PgbouncerServer.start(ServerLocation.loopback(), server.address(), server.port());

  @AutoClose private final Relay relay = new Relay(pooler.port());
  private final int portOfDc2 = Services.freePort();

  @Override
  protected Driver driver() {
    return new PgbouncerRouteDriver();
  }

  @Override
  protected Map<String, Object> settings() {
    Map<String, Object> settings = new HashMap<>(pooler.settings("pooler"));
    settings.put("port", relay.port());
    return settings;
  }

  @Override
  protected Map<String, String> secrets() {
    return Map.of("pooler", PgbouncerServer.ADMIN_PASSWORD);
  }

  @Override
  protected RouteDestination destination(String site) {
    return new RouteDestination(
        site, server.address(), site.equals("dc1") ? server.port() : portOfDc2, List.of());
  }

  @Override
  protected boolean sendsClientsTo(String site) {
    return pooler.pointsAt().equals(server.address() + ":" + destination(site).port());
  }

  @Override
  protected boolean isHeld() {
    return pooler.isPaused();
  }

  @Override
  protected Repair beginWork() throws SQLException {
    Connection client = DriverManager.getConnection(pooler.jdbcUrl());
    client.setAutoCommit(false);
    try (Statement statement = client.createStatement()) {
      statement.execute("select 1");
    }
    return client::close;
  }

  @Override
  protected long disruptions() {
    return pooler.log().lines().filter(line -> line.matches(".*(RELOAD|KILL).*")).count();
  }

  /** PgBouncer never repeats a password. */
  @Override
  protected Set<Fault> impossibleFaults() {
    return Set.of(Fault.ECHOING);
  }

  @Override
  protected Repair cause(Fault fault) throws IOException {
    if (fault != Fault.LYING) {
      return fault == Fault.DEAD ? relay.kill() : relay.hang();
    }
    // Before 1.25, PgBouncer acknowledges a RELOAD that failed.
    Path main = pooler.home().resolve("pgbouncer.ini");
    Path aside = Files.move(main, main.resolveSibling("aside"));
    return () -> Files.move(aside, main);
  }

  @Override
  protected int openConnections() {
    return relay.openConnections();
  }
}
