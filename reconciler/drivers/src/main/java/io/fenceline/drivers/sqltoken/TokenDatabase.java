package io.fenceline.drivers.sqltoken;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.IpAddresses;
import io.fenceline.drivers.support.Jdbc;
import io.fenceline.drivers.support.Misconfiguration;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.UrlOrigin;
import java.io.FileNotFoundException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.postgresql.ds.PGSimpleDataSource;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * Runs one statement on a new connection. The server enforces the deadline itself, so a paused node
 * holds no lock there.
 */
final class TokenDatabase {
  /** No such schema, table or function. */
  private static final Set<String> STATES_OF_A_MISSING_SCHEMA = Set.of("3F000", "42P01", "42883");

  private final Settings settings;
  private final Host host;

  /** Reads the only row of an answer. */
  interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  TokenDatabase(Settings settings, Host host) {
    this.settings = settings;
    this.host = host;
  }

  String name() {
    return IpAddresses.bracketed(settings.text("host"))
        + ":"
        + Jdbc.port(settings)
        + "/"
        + settings.text("database");
  }

  /** The statement's parameters are the call's plan, site and generation. */
  <T> T query(String sql, Call call, RowReader<T> reader) {
    String password = settings.secret("password", host).orElse("");
    try (Connection connection = source(password, call.deadline()).getConnection();
        PreparedStatement statement = connection.prepareStatement(sql)) {
      if (call.deadline().expired()) {
        throw new NoAnswerException(name() + " took too long to connect");
      }
      connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      statement.setString(1, call.plan());
      statement.setString(2, call.site());
      statement.setLong(3, call.generation());
      try (ResultSet row = statement.executeQuery()) {
        row.next();
        return reader.read(row);
      }
    } catch (SQLException e) {
      throw failure(e, password);
    }
  }

  private PGSimpleDataSource source(String password, Deadline deadline) {
    PGSimpleDataSource source = Jdbc.source(settings, password, "fenceline-sql-token", deadline);
    source.setSslMode(sslMode());
    // A statement_timeout of zero would mean no limit.
    source.setOptions(
        "-c lock_timeout=0 -c statement_timeout="
            + (Deadlines.justBefore(deadline).remaining().toMillis() + 1));
    return source;
  }

  private DeviceException failure(SQLException cause, String password) {
    String state = Jdbc.sqlState(cause);
    Optional<ServerErrorMessage> fromServer =
        cause instanceof PSQLException error
            ? Optional.ofNullable(error.getServerErrorMessage())
            : Optional.empty();
    String why =
        DeviceText.quote(
            fromServer.map(ServerErrorMessage::getMessage).orElse(DeviceText.messageOf(cause)),
            List.of(password));
    if (isTlsRefusal(cause, why)) {
      return new ConfigurationException(
          "%s: %s; sslmode is %s: give the server a certificate for this host and put its authority in ~/.postgresql/root.crt of the node's user, or change with.sslmode"
              .formatted(name(), why, sslMode()));
    }
    if (Misconfiguration.isSqlState(state)) {
      return new ConfigurationException(
          name()
              + ": "
              + why
              + (STATES_OF_A_MISSING_SCHEMA.contains(state) ? "; load sql-token.sql there" : ""));
    }
    return state.startsWith("08")
        ? new NoAnswerException("no answer from " + name() + ": " + why)
        : new DeviceException(name() + ": " + why);
  }

  /** pgJDBC gives a missing root.crt and a wrong host name the SQLSTATE of an outage. */
  private static boolean isTlsRefusal(SQLException failure, String message) {
    return Misconfiguration.isTls(failure)
        || failure.getCause() instanceof FileNotFoundException
        || message.contains("does not support SSL")
        || message.contains("could not be verified");
  }

  /** Without verification, anyone on the path could take the password or forge a proof. */
  private String sslMode() {
    String name = settings.text("host").toLowerCase(Locale.ROOT);
    String canonical = name.contains(":") ? "[" + IpAddresses.canonical(name) + "]" : name;
    boolean remote = new UrlOrigin("http", canonical, Jdbc.port(settings)).isRemotePlaintext();
    return settings.optionalText("sslmode").orElse(remote ? "verify-full" : "prefer");
  }
}
