package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Subprocess;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs SQL on one server with psql, and classifies its errors. With a pool the statements use an
 * open connection; without one, each call logs in anew.
 *
 * <p>Connections are shared, so a statement must not leave a setting or a transaction behind. It
 * must also be safe to repeat, as it is when an open connection turns out to have been lost.
 */
record Psql(PostgresPrograms programs, Conninfo server, Optional<PsqlPool> pool) {
  static final int MAX_OUTPUT_BYTES = 1024 * 1024;
  static final int EXIT_STATEMENT_FAILED = 3;
  static final String NO_ANSWER_IN_TIME = "no answer from PostgreSQL in time";
  private static final int EXIT_NO_CONNECTION = 2;
  private static final String FIELD = "\u001f";
  private static final List<String> OPTIONS =
      List.of(
          "--no-psqlrc",
          "--no-password",
          "--quiet",
          "--no-align",
          "--tuples-only",
          "--record-separator-zero",
          "--field-separator=" + FIELD,
          "--set=ON_ERROR_STOP=1");
  private static final Pattern UNREACHABLE =
      Pattern.compile(
          "Connection refused|No such file or directory|timeout expired|timed out|No route to host|unreachable|could not translate host name|closed the connection");

  /**
   * The errors of a server that is failing. Any other error is blamed on the login or its rights,
   * and never starts a failover.
   */
  private static final Pattern OUTAGE =
      Pattern.compile(
          "the database system is|terminating connection|connection to server was lost|could not (open|read|write|fork|access (file|status)|receive|send)|Input/output|No space|out of (shared )?memory|PANIC|invalid page|temporarily unavailable|SYSCALL");

  Psql(PostgresPrograms programs, Conninfo server) {
    this(programs, server, Optional.empty());
  }

  /** Any text as an SQL string constant. */
  static String literal(String text) {
    return "E'" + text.replaceAll("['\\\\]", "$0$0") + "'";
  }

  /** A copy that logs in for each call, which shows whether a login works now. */
  Psql unpooled() {
    return new Psql(programs, server);
  }

  /** A copy for another database. It keeps no connection, which would block DROP DATABASE. */
  Psql inDatabase(String name) {
    return new Psql(programs, server.with("dbname", name));
  }

  /**
   * For a read that is repeated every second: throws the reason, without trying again, if the
   * server has just refused this login.
   */
  Psql unlessJustRefused() {
    pool.ifPresent(open -> open.requireNotJustRefused(server));
    return this;
  }

  /** Ends the open connections of this login. The next query makes another. */
  void disconnect() {
    pool.ifPresent(open -> open.disconnect(session -> session.server().equals(server)));
  }

  /** The fields of every row, where each statement gives at most one. */
  List<String> query(Deadline deadline, String... statements) {
    String output = run(deadline, statements);
    return List.of(output.replaceFirst("\0$", "").split("[\0" + FIELD + "]", -1));
  }

  /** The rows of one statement, up to 1 MB of them. A null is an empty field. */
  List<List<String>> rows(Deadline deadline, String statement) {
    List<String> rows = List.of(run(deadline, statement).split("\0", -1));
    return rows.subList(0, rows.size() - 1).stream()
        .map(row -> List.of(row.split(FIELD, -1)))
        .toList();
  }

  private String run(Deadline deadline, String... statements) {
    // Only runOnce says why such a password cannot be used.
    boolean unusablePassword = server.get("password").orElse("").contains("\0");
    return pool.isPresent() && !unusablePassword
        ? pool.get().query(this, deadline, statements)
        : runOnce(deadline, statements);
  }

  String runOnce(Deadline deadline, String... statements) {
    List<String> arguments = new ArrayList<>(OPTIONS);
    Stream.of(statements).forEach(statement -> arguments.add("--command=" + statement));
    Subprocess psql = programs.client("psql", "--dbname", server, arguments, deadline);
    Subprocess.Result result;
    try {
      result = psql.maxOutputBytes(MAX_OUTPUT_BYTES).run(deadline);
    } catch (NoAnswerException e) {
      throw deadline.expired() ? new NoAnswerException(NO_ANSWER_IN_TIME) : e;
    }
    if (result.exit() == 0 && !result.truncated()) {
      return result.out();
    }
    throw error(result.exit(), result.err());
  }

  DeviceException error(int exit, String errorOutput) {
    String why =
        DeviceText.quote(
            errorOutput.replaceFirst("^psql: error: ", ""),
            server.get("password").stream().toList());
    if (exit == EXIT_NO_CONNECTION && UNREACHABLE.matcher(why).find()) {
      return new NoAnswerException("no answer from PostgreSQL: " + why);
    }
    String message = "PostgreSQL at " + server.address() + ": " + why;
    return why.isEmpty() || OUTAGE.matcher(why).find()
        ? new DeviceException(message)
        : new ConfigurationException(message);
  }

  /** A psql that reads its statements from standard input. */
  ProcessBuilder interactive(Deadline deadline) {
    // After a network partition, the server would otherwise keep the session for hours, and psql
    // would wait for minutes.
    Conninfo bounded =
        server
            .with("options", server.get("options").orElse("") + " -c idle_session_timeout=20s")
            .with("tcp_user_timeout", "5000");
    return programs.longRunningPsql(bounded, OPTIONS, deadline);
  }
}
