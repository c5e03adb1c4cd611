package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Subprocess;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs SQL on one server with psql, and classifies its errors. With a {@link PsqlSession} the
 * statements use an open connection; without one, each call starts psql.
 */
record Psql(PostgresPrograms programs, Conninfo server, Optional<PsqlSession> session) {
  private static final String FIELD = "\u001f";
  static final int MAX_OUTPUT_BYTES = 1024 * 1024;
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

  /** The fields of every row, where each statement gives at most one. */
  List<String> query(Deadline deadline, String... statements) {
    String output =
        session.isPresent()
            ? session.get().query(this, deadline, statements)
            : runOnce(deadline, statements);
    return List.of(output.replaceFirst("\0$", "").split("[\0" + FIELD + "]", -1));
  }

  String runOnce(Deadline deadline, String... statements) {
    List<String> arguments = new ArrayList<>(OPTIONS);
    Stream.of(statements).forEach(statement -> arguments.add("--command=" + statement));
    Subprocess.Result result =
        programs
            .client("psql", "--dbname", server, arguments, deadline)
            .maxOutputBytes(MAX_OUTPUT_BYTES)
            .run(deadline);
    if (result.exit() == 0 && !result.truncated()) {
      return result.out();
    }
    String why = result.quote(result.err().replaceFirst("^psql: error: ", ""));
    if (result.exit() == 2 && UNREACHABLE.matcher(why).find()) {
      throw new NoAnswerException("no answer from PostgreSQL: " + why);
    }
    String message = "PostgreSQL at " + server.address() + ": " + why;
    throw why.isEmpty() || OUTAGE.matcher(why).find()
        ? new DeviceException(message)
        : new ConfigurationException(message);
  }

  /** A psql that reads its statements from standard input. */
  ProcessBuilder interactive(Deadline deadline) {
    return programs.longRunningPsql(server, OPTIONS, deadline);
  }
}
