package io.fenceline.drivers.postgres;

import io.fenceline.driver.Readiness;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the owner's {@code synchronous_standby_names}, which PostgreSQL has already validated. */
final class SynchronousStandbyNames {
  private static final Pattern COUNTED =
      Pattern.compile("(?is)\\s*(?:(?:any|first)\\s+)?(\\d{1,9})\\s*\\((.*)\\)\\s*");
  private static final Pattern NAME = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|[^\\s,\"]+");
  private static final int LONGEST_NAME = 63;

  private SynchronousStandbyNames() {}

  /** Empty if commits wait for no standby. */
  static Optional<Readiness.CommitQuorum> quorum(String setting, String applicationName) {
    if (setting.isBlank()) {
      return Optional.empty();
    }
    Matcher counted = COUNTED.matcher(setting);
    boolean hasCount = counted.matches();
    String own = applicationName.substring(0, Math.min(applicationName.length(), LONGEST_NAME));
    // PostgreSQL ignores case, and takes * for any name, even in quotes.
    boolean member =
        NAME.matcher(hasCount ? counted.group(2) : setting)
            .results()
            .map(name -> name.group(1) == null ? name.group() : name.group(1).replace("\"\"", "\""))
            .anyMatch(name -> name.equals("*") || name.equalsIgnoreCase(own));
    return Optional.of(
        new Readiness.CommitQuorum(hasCount ? Integer.parseInt(counted.group(1)) : 1, member));
  }
}
