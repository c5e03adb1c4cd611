package io.fenceline.drivers.postgres;

import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Text;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The end of a history. A bare LSN would not do: every timeline of every cluster has that one.
 *
 * @param digests of the {@linkplain WalSample#of samples} of the last stretch; a stored position
 *     may have none
 */
record Position(String cluster, History.Stretch last, List<String> digests) {
  /** How a server's history stands to a position. */
  enum Relation {
    HOLDS,
    LACKS,
    DIVERGED
  }

  private static final Pattern TEXT =
      Pattern.compile(
          "(\\S+) on timeline (\\d{1,10}) from (\\S+) of cluster (\\d+)(?: with content ([-0-9a-f,]+))?");

  static Position endOf(LocalWal wal) {
    History.Stretch last = wal.history().last();
    return new Position(
        wal.history().cluster(), last, wal.digests(WalSample.of(last, wal.segmentBytes())));
  }

  static Position parse(String text) {
    Matcher parts = TEXT.matcher(text);
    if (!parts.matches()) {
      throw new DeviceException("not a PostgreSQL position: " + Text.quote(text, List.of()));
    }
    return new Position(
        parts.group(4),
        new History.Stretch(
            Long.parseLong(parts.group(2)), Lsn.parse(parts.group(3)), Lsn.parse(parts.group(1))),
        parts.group(5) == null ? List.of() : List.of(parts.group(5).split(",", -1)));
  }

  Relation relationOf(LocalWal wal) {
    History history = wal.history();
    if (!history.cluster().equals(cluster)) {
      throw new DeviceException(
          "this server is of cluster " + history.cluster() + ", and can never reach " + place());
    }
    if (history.find(last).filter(same -> !last.end().isPast(same.end())).isPresent()) {
      return Fork.between(
                  wal, history.upTo(last.end()), samples -> digestsOf(samples, wal.segmentBytes()))
              .position()
              .equals(last.end())
          ? Relation.HOLDS
          : Relation.DIVERGED;
    }
    boolean turnedOff = history.timeline() >= last.timeline() && !history.last().startsLike(last);
    return turnedOff ? Relation.DIVERGED : Relation.LACKS;
  }

  private List<String> digestsOf(List<WalSample> samples, long segmentBytes) {
    List<WalSample> known = WalSample.of(last, segmentBytes);
    return samples.stream()
        .map(known::indexOf)
        .map(i -> i >= 0 && i < digests.size() ? digests.get(i) : WalSample.UNKNOWN)
        .toList();
  }

  /** For messages. */
  String place() {
    return last.end()
        + " on timeline "
        + last.timeline()
        + " from "
        + last.begin()
        + " of cluster "
        + cluster;
  }

  @Override
  public String toString() {
    return place() + (digests.isEmpty() ? "" : " with content " + String.join(",", digests));
  }
}
