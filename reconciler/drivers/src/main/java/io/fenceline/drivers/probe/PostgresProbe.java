package io.fenceline.drivers.probe;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.Host;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.Jdbc;
import io.fenceline.drivers.support.Misconfiguration;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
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
    return server.text("host") + ":" + Jdbc.port(server);
  }

  static Reading check(Settings server, Host host, Duration connect, Deadline deadline) {

    String password = server.secret("password", host).orElse("");
    PGSimpleDataSource source = Jdbc.source(server, password, "fenceline-probe", deadline);
    source.setSocketFactory(ConnectTimeoutSocketFactory.class.getName());
    source.setSocketFactoryArg(Long.toString(connect.toMillis()));

    String where = address(server);
    try (Connection connection = source.getConnection();
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("select pg_is_in_recovery()")) {
      return row.next() && !row.getBoolean(1)
          ? Reading.primary(where + " answers as a primary")
          : Reading.unknown(where + " answers as a standby");
    } catch (SQLException e) {
      String state = Jdbc.sqlState(e);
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
}
