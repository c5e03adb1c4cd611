package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Command;
import io.fenceline.drivers.support.NoAnswerException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Statements to one server. Each call is one run of psql, and so one session. */
record Psql(Programs programs, Conninfo server) {
  private static final String FIELD = "\u001f";
  private static final int MAX_OUTPUT_BYTES = 1024 * 1024;
  private static final Pattern SILENCE =
      Pattern.compile(
          "Connection refused|No such file or directory|timeout expired|timed out|No route to host|unreachable|could not translate host name|closed the connection");

  /** The fields of every row, where each statement gives at most one. */
  List<String> ask(Deadline deadline, String... statements) {
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "--no-psqlrc",
                "--no-password",
                "--quiet",
                "--no-align",
                "--tuples-only",
                "--record-separator-zero",
                "--field-separator=" + FIELD,
                "--set=ON_ERROR_STOP=1"));
    Stream.of(statements).forEach(statement -> arguments.add("--command=" + statement));
    Command.Result result =
        programs
            .client("psql", "--dbname", server, arguments, deadline)
            .maxOutputBytes(MAX_OUTPUT_BYTES)
            .run(deadline);
    if (result.exit() != 0 || result.truncated()) {
      String why = result.quote(result.err().replaceFirst("^psql: error: ", ""));
      throw result.exit() == 2 && SILENCE.matcher(why).find()
          ? new NoAnswerException("no answer from PostgreSQL: " + why)
          : new DeviceException("PostgreSQL at " + server.address() + ": " + why);
    }
    return List.of(result.out().replaceFirst("\0$", "").split("[\0" + FIELD + "]", -1));
  }

  /** For a replication connection. The end is the flushed position unless another is given. */
  History history(Optional<Lsn> end, Deadline deadline) {
    List<String> system = ask(deadline, "IDENTIFY_SYSTEM");
    long timeline = Long.parseLong(system.get(1));
    String file = timeline == 1 ? "" : ask(deadline, "TIMELINE_HISTORY " + timeline).get(1);
    return History.of(system.get(0), file, timeline, end.orElseGet(() -> Lsn.parse(system.get(2))));
  }

  /** The first bytes of a stretch of WAL, in hex; empty once its segment is gone. */
  String opening(History.Stretch stretch, long segmentBytes, Deadline deadline) {
    return ask(
            deadline,
            String.format(
                Locale.ROOT,
                "select encode(pg_read_binary_file('pg_wal/%08X%s', %d, %d, true), 'hex')",
                stretch.timeline(),
                stretch.begin().segment(segmentBytes),
                stretch.begin().bytes() % segmentBytes,
                Math.min(64, stretch.end().past(stretch.begin()))))
        .get(0);
  }
}
