package io.fenceline.drivers.probe;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.Host;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.Misconfiguration;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.postgresql.ds.PGSimpleDataSource;

/** Asks a PostgreSQL server over the network whether it is a primary. */
final class PostgresProbe {
  /**
   * Refusals that only a running server gives: no such role or pg_hba.conf line, a wrong or missing
   * password, no such database or no right to it, and too many connections.
   */
  private static final Set<String> STATES_OF_A_RUNNING_SERVER =
      Set.of("28000", "28P01", "08004", "3D000", "42501", "53300");

  private static final String PROTOCOL_VIOLATION = "08P01";

  /**
   * PgBouncer uses the same SQLSTATE for a refused login and for a server that is down, so only the
   * message tells them apart. The last pattern is the JDBC driver's, for a port that speaks another
   * protocol.
   */
  private static final Pattern WRONG_SETTING =
      Pattern.compile(
          "(?i)authentication failed|no such (user|database)|login rejected|SSL required"
              + "|setting up the SSL connection");

  private PostgresProbe() {}

  static String address(Settings server) {
    return server.text("host") + ":" + server.number("port").orElse(5432).intValue();
  }

  static Reading check(Settings server, Host host, Duration connect, Deadline deadline) {
    String name = server.text("host");
    int port = server.number("port").orElse(5432).intValue();
    String password = server.secret("password", host).orElse("");
    PGSimpleDataSource source = new PGSimpleDataSource();
    source.setServerNames(new String[] {name.contains(":") ? "[" + name + "]" : name});
    source.setPortNumbers(new int[] {port});
    source.setDatabaseName(server.optionalText("database").orElse("postgres"));
    source.setUser(server.optionalText("user").orElse("postgres"));
    source.setPassword(password);
    source.setApplicationName("fenceline-probe");
    source.setSocketFactory(ConnectTimeoutSocketFactory.class.getName());
    source.setSocketFactoryArg(Long.toString(connect.toMillis()));
    source.setLoginTimeout(seconds(deadline));
    source.setSocketTimeout(seconds(deadline));
    String where = address(server);
    try (Connection connection = source.getConnection();
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("select pg_is_in_recovery()")) {
      return row.next() && !row.getBoolean(1)
          ? Reading.primary(where + " answers as a primary")
          : Reading.unknown(where + " answers as a standby");
    } catch (SQLException e) {
      String state = Objects.requireNonNullElse(e.getSQLState(), "08000");
      String why = DeviceText.quote(DeviceText.messageOf(e), List.of(password));
      if (STATES_OF_A_RUNNING_SERVER.contains(state)) {
        return Reading.notFenced(where + " is running, and refused the probe: " + why);
      }
      if (Misconfiguration.isSqlState(state)
          || Misconfiguration.isTls(e)
          || (state.equals(PROTOCOL_VIOLATION) && WRONG_SETTING.matcher(why).find())) {
        return Reading.misconfigured(where + ": " + why);
      }
      return state.startsWith("08")
          ? Reading.noAnswer("no answer from " + where + ": " + why)
          : Reading.unknown(where + ": " + why);
    }
  }

  /** Rounded up, since JDBC counts whole seconds and takes zero for no limit. */
  private static int seconds(Deadline deadline) {
    return (int) deadline.remaining().toSeconds() + 1;
  }
}
