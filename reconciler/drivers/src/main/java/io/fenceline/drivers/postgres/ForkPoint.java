package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import java.util.List;

/**
 * The position at which this server's WAL and another's diverge. Two servers that were promoted
 * separately can use the same timeline number and positions for different WAL, so samples of the
 * content are compared too. Readiness, catch-up and rejoin all use this.
 *
 * @param position the last position that both are known to have
 * @param sameTimelineNumber whether they use one timeline number for different WAL after it
 */
record ForkPoint(Lsn position, boolean sameTimelineNumber) {
  /**
   * The caller must have read the local history before the other. Otherwise a standby that is only
   * following could appear to be ahead.
   */
  static ForkPoint between(LocalWal local, WalHistory theirs, WalContent theirWal) {
    List<WalHistory.TimelineSpan> shared = local.history().sharedWith(theirs);
    ForkPoint fork = new ForkPoint(shared.get(shared.size() - 1).end(), false);
    for (int i = shared.size() - 1; i >= 0 && differs(local, shared.get(i), theirWal); i--) {
      fork = new ForkPoint(shared.get(i).begin(), true);
    }
    // Check this last, since a WAL receiver may overwrite the local WAL during the comparison.
    Lsn begin = local.history().last().begin();
    return fork.position.isPast(begin) && local.wasOverwritten()
        ? new ForkPoint(begin, true)
        : fork;
  }

  static ForkPoint between(
      LocalWal local, UpstreamServer other, WalHistory theirs, Deadline deadline) {
    if (!local.history().systemId().equals(theirs.systemId())) {
      throw new ConfigurationException(
          "the server at "
              + other.address()
              + " is of another cluster ("
              + theirs.systemId()
              + ", and this is "
              + local.history().systemId()
              + "): check with.host and with.data_dir");
    }
    return between(
        local,
        theirs,
        new RemoteWal(other, theirs, local.segmentBytes(), local.directory(), deadline));
  }

  private static boolean differs(LocalWal local, WalHistory.TimelineSpan span, WalContent other) {
    List<WalSample> samples = WalSample.of(span, local.segmentBytes());
    List<String> mine = local.digests(samples);
    if (mine.stream().allMatch(WalSample.UNKNOWN::equals)) {
      return false;
    }
    List<String> theirs = other.digests(samples);
    for (int i = 0; i < samples.size(); i++) {
      if (!mine.get(i).equals(theirs.get(i))
          && !List.of(mine.get(i), theirs.get(i)).contains(WalSample.UNKNOWN)) {
        return true;
      }
    }
    return false;
  }

  /** The content of a server's write-ahead log. */
  interface WalContent {
    /** One for each sample, which is {@link WalSample#UNKNOWN} if that WAL is gone. */
    List<String> digests(List<WalSample> samples);
  }
}
