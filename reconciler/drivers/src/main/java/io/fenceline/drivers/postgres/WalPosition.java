package io.fenceline.drivers.postgres;

import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeviceText;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The end of a fenced server's WAL, which a standby must reach before it is promoted. Its text form
 * is stored by the engine. An LSN alone is not enough, since every timeline of every cluster has
 * that LSN.
 *
 * @param digests of the {@linkplain WalSample#of samples} of the last span; a stored position may
 *     have none
 */
record WalPosition(String systemId, WalHistory.TimelineSpan last, List<String> digests) {
  /** Whether a server has the WAL up to a position, may yet get it, or can never get it. */
  enum Relation {
    HOLDS,
    LACKS,
    DIVERGED
  }

  private static final Pattern TEXT =
      Pattern.compile(
          "(\\S+) on timeline (\\d{1,10}) from (\\S+) of cluster (\\d+)(?: with content ([-0-9a-f,]+))?");

  static WalPosition endOf(LocalWal wal) {
    WalHistory.TimelineSpan last = wal.history().last();
    return new WalPosition(
        wal.history().systemId(), last, wal.digests(WalSample.of(last, wal.segmentBytes())));
  }

  static WalPosition parse(String text) {
    Matcher parts = TEXT.matcher(text);
    if (!parts.matches()) {
      throw new DeviceException("not a PostgreSQL position: " + DeviceText.quote(text));
    }
    return new WalPosition(
        parts.group(4),
        new WalHistory.TimelineSpan(
            Long.parseLong(parts.group(2)), Lsn.parse(parts.group(3)), Lsn.parse(parts.group(1))),
        parts.group(5) == null ? List.of() : List.of(parts.group(5).split(",", -1)));
  }

  Relation relationOf(LocalWal wal) {
    WalHistory history = wal.history();
    if (!history.systemId().equals(systemId)) {
      throw new DeviceException(
          "this server is of cluster "
              + history.systemId()
              + ", and can never reach "
              + describe());
    }
    if (history.find(last).filter(same -> !last.end().isPast(same.end())).isPresent()) {
      return ForkPoint.between(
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
  String describe() {
    return last.end()
        + " on timeline "
        + last.timeline()
        + " from "
        + last.begin()
        + " of cluster "
        + systemId;
  }

  @Override
  public String toString() {
    return describe() + (digests.isEmpty() ? "" : " with content " + String.join(",", digests));
  }
}
