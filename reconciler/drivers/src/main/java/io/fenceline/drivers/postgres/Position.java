package io.fenceline.drivers.postgres;

import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Text;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The end of a history. A bare LSN would not do: every timeline of every cluster has that one. */
record Position(String cluster, History.Stretch last) {
  private static final Pattern TEXT =
      Pattern.compile("(\\S+) on timeline (\\d{1,10}) from (\\S+) of cluster (\\d+)");

  static Position parse(String text) {
    Matcher parts = TEXT.matcher(text);
    if (!parts.matches()) {
      throw new DeviceException("not a PostgreSQL position: " + Text.quote(text, List.of()));
    }
    return new Position(
        parts.group(4),
        new History.Stretch(
            Long.parseLong(parts.group(2)), Lsn.parse(parts.group(3)), Lsn.parse(parts.group(1))));
  }

  /**
   * Whether a history includes this position yet.
   *
   * @throws DeviceException if it never will
   */
  boolean isIn(History history) {
    if (!history.cluster().equals(cluster)) {
      throw new DeviceException(
          "this server is of cluster " + history.cluster() + ", and can never reach " + this);
    }
    Optional<History.Stretch> same = history.find(last);
    if (same.isPresent() && !last.end().isPast(same.get().end())) {
      return true;
    }
    if (history.timeline() >= last.timeline() && !history.last().startsLike(last)) {
      throw new DeviceException(
          "this server has turned off to timeline "
              + history.timeline()
              + " at "
              + history.last().begin()
              + ", and can never reach "
              + this);
    }
    return false;
  }

  @Override
  public String toString() {
    return last.end()
        + " on timeline "
        + last.timeline()
        + " from "
        + last.begin()
        + " of cluster "
        + cluster;
  }
}
