package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import java.util.List;

/**
 * Where this server's history and another part. Timeline numbers and positions can repeat, so
 * readiness, catch-up and rejoin all judge by the WAL's content, here.
 *
 * @param position the last position that both are known to have
 * @param twins whether they use one timeline number for different WAL after it
 */
record Fork(Lsn position, boolean twins) {
  /** Read the local history first, so that a standby that is merely following is never ahead. */
  static Fork between(LocalWal local, History theirs, Wal theirWal) {
    List<History.Stretch> shared = local.history().sharedWith(theirs);
    Fork fork = new Fork(shared.get(shared.size() - 1).end(), false);
    for (int i = shared.size() - 1; i >= 0 && differs(local, shared.get(i), theirWal); i--) {
      fork = new Fork(shared.get(i).begin(), true);
    }
    // This comes last, since a receiver may be overwriting the WAL while it is compared.
    Lsn begin = local.history().last().begin();
    return fork.position.isPast(begin) && local.wasOverwritten() ? new Fork(begin, true) : fork;
  }

  static Fork between(LocalWal local, Owner other, History theirs, Deadline deadline) {
    if (!local.history().cluster().equals(theirs.cluster())) {
      throw new ConfigurationException(
          "the server at "
              + other.address()
              + " is of another cluster ("
              + theirs.cluster()
              + ", and this is "
              + local.history().cluster()
              + "): check with.host and with.data_dir");
    }
    return between(
        local,
        theirs,
        new RemoteWal(other, theirs, local.segmentBytes(), local.directory(), deadline));
  }

  private static boolean differs(LocalWal local, History.Stretch stretch, Wal other) {
    List<WalSample> samples = WalSample.of(stretch, local.segmentBytes());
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
}
