package io.fenceline.drivers.postgres;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The text that replaces {@code PG_VERSION} during a rewind or rebuild, and records how far the
 * work has got. PostgreSQL refuses to start while it is there. {@code standby.signal} could not do
 * that job, since pg_rewind deletes it; {@code PG_VERSION} is a file that pg_rewind leaves alone.
 *
 * @param job the name of this rewrite's {@link DiscardedDataDir}
 */
record RewriteMarker(String version, Stage stage, String job) {
  private static final Pattern TEXT =
      Pattern.compile(
          "sealed-by-fenceline (\\d+) (COPYING|REWINDING|MOVING_OUT|MOVING_IN|CONFIGURING) (\\w+)");

  /** The job of a build, which discards nothing and so has no directory. */
  private static final String BUILD = "build";

  enum Stage {
    /** Only a build has this stage, in which the directory has no data yet. */
    COPYING,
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

  static RewriteMarker forBuild(String version) {
    return new RewriteMarker(version, Stage.COPYING, BUILD);
  }

  boolean isBuild() {
    return job.equals(BUILD);
  }

  String text() {
    return "sealed-by-fenceline " + version + " " + stage + " " + job + "\n";
  }
}
