package io.fenceline.drivers.postgres;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What stands in {@code PG_VERSION} while a data directory is rewritten. PostgreSQL refuses to
 * start on it, and pg_rewind, which deletes {@code standby.signal}, leaves that one file alone. It
 * also records how far the work has got.
 *
 * @param job the name of this job's directory among those that are kept
 */
record RewriteMarker(String version, Stage stage, String job) {
  private static final Pattern TEXT =
      Pattern.compile(
          "sealed-by-fenceline (\\d+) (REWINDING|MOVING_OUT|MOVING_IN|CONFIGURING) (\\w+)");

  enum Stage {
    REWINDING,
    MOVING_OUT,
    MOVING_IN,
    CONFIGURING
  }

  static Optional<RewriteMarker> parse(String text) {
    Matcher parts = TEXT.matcher(text.strip());
    return parts.matches()
        ? Optional.of(
            new RewriteMarker(parts.group(1), Stage.valueOf(parts.group(2)), parts.group(3)))
        : Optional.empty();
  }

  String text() {
    return "sealed-by-fenceline " + version + " " + stage + " " + job + "\n";
  }
}
