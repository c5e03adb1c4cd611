package io.fenceline.drivers.support;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.Settings;
import java.sql.SQLException;
import java.util.Objects;
import org.postgresql.ds.PGSimpleDataSource;

/** Connections to PostgreSQL over the network, for the probe and the sql-token driver. */
public final class Jdbc {
  private Jdbc() {}

  /** A source for the settings {@code host}, {@code port}, {@code database} and {@code user}. */
  public static PGSimpleDataSource source(
      Settings server, String password, String applicationName, Deadline deadline) {
    PGSimpleDataSource source = new PGSimpleDataSource();
    source.setServerNames(new String[] {IpAddresses.bracketed(server.text("host"))});
    source.setPortNumbers(new int[] {port(server)});
    source.setDatabaseName(server.optionalText("database").orElse("postgres"));
    source.setUser(server.optionalText("user").orElse("postgres"));
    source.setPassword(password);
    source.setApplicationName(applicationName);
    // Rounded up, since JDBC counts whole seconds and takes zero for no limit.
    int seconds = (int) deadline.remaining().toSeconds() + 1;
    source.setConnectTimeout(seconds);
    source.setLoginTimeout(seconds);
    source.setSocketTimeout(seconds);
    return source;
  }

  public static int port(Settings server) {
    return server.number("port").orElse(5432).intValue();
  }

  /** The error's SQLSTATE. An error without one is taken for a failed connection, of class 08. */
  public static String sqlState(SQLException error) {
    return Objects.requireNonNullElse(error.getSQLState(), "08000");
  }
}
