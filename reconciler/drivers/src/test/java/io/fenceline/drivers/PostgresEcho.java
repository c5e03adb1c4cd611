package io.fenceline.drivers;

import io.fenceline.conformance.Repair;
import io.fenceline.testkit.postgres.PostgresServer;
import java.util.Map;

/** A role whose logins PostgreSQL can be made to refuse with the role's password in the error. */
public final class PostgresEcho {
  public static final String USER = "fencer";
  public static final Map<String, Object> PASSWORD = Map.of("secret", "db");
  public static final Map<String, String> SECRETS = Map.of("db", "pa55word_of_the_role");

  private PostgresEcho() {}

  public static void createRole(PostgresServer server) {
    server.query("create role %s superuser login password '%s'".formatted(USER, SECRETS.get("db")));
  }

  /** The server names the library that it cannot load. */
  public static Repair begin(PostgresServer server) {
    server.query(
        "alter role %s set session_preload_libraries = '%s'".formatted(USER, SECRETS.get("db")));
    return () -> {
      if (server.isStandby()) {
        server.promote();
      }
      server.query("alter role %s reset all".formatted(USER));
    };
  }
}
