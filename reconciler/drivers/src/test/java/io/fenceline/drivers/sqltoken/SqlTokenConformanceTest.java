package io.fenceline.drivers.sqltoken;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Relay;
import io.fenceline.conformance.Repair;
import io.fenceline.driver.Driver;
import io.fenceline.drivers.PostgresEcho;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;

/** A real server with the SQL that users load. */
class SqlTokenConformanceTest extends DriverConformance {
  private static final Path SQL =
      Path.of(System.getProperty("fenceline.root"), "docs/examples/sql-token.sql");

  @AutoClose
  private final PostgresServer server = PostgresServer.primary(ServerLocation.loopback());

  @AutoClose private final Relay relay = new Relay(server.port());

  @BeforeEach
  void prepare() throws IOException {
    PostgresEcho.createRole(server);
    load();
  }

  private void load() throws IOException {
    server.query(Files.readString(SQL));
  }

  @Override
  protected Driver driver() {
    return new SqlTokenDriver();
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of(
        "host",
        "127.0.0.1",
        "port",
        relay.port(),
        "database",
        "postgres",
        "user",
        PostgresEcho.USER,
        "password",
        PostgresEcho.PASSWORD);
  }

  @Override
  protected Map<String, String> secrets() {
    return PostgresEcho.SECRETS;
  }

  @Override
  protected boolean isEngaged() {
    return server.query("select count(*) from fenceline.floors where not fenced").equals("0");
  }

  @Override
  protected int openConnections() {
    return relay.openConnections();
  }

  @Override
  protected Repair cause(Fault fault) {
    return switch (fault) {
      case DEAD -> relay.kill();
      case HUNG -> relay.hang();
      case ECHOING -> PostgresEcho.begin(server);
      case LYING -> {
        server.query(
            """
            create or replace function fenceline.raise_floor(floor fenceline.floors, generation bigint, fenced boolean)
            returns void language plpgsql as 'begin end'
            """);
        yield this::load;
      }
    };
  }
}
