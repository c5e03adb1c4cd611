package io.fenceline.driver;

import java.time.Duration;
import java.util.Optional;

/**
 * A standby that can be copied and promoted in isolation, to prove that a failover would give a
 * working database.
 *
 * <p>The site's own node calls the methods in the order below, one at a time, and ends with {@link
 * #removeCopy} whatever has happened. A target has at most one copy, which the call's plan, site
 * and target identify. Keep what is known about it on disk: the device may be opened anew between
 * two calls, and the node may restart. To cancel a drill, the node interrupts the call's thread.
 *
 * <p>The copy must not reach production, write to its directories or use its archive. The standby
 * itself is only read, and its other calls go on meanwhile.
 */
public interface Drillable extends Device {
  /** Receives the size of a copy as it grows. Any thread may call it, as often as it likes. */
  interface CopyProgress {
    /** The total is an estimate, or zero if there is none. */
    void copied(long doneBytes, long totalBytes);
  }

  /**
   * How long the standby takes to hold everything that {@link Call#upstream} has acknowledged when
   * this is called. Empty if the driver cannot measure that.
   */
  default Optional<Duration> measureLag(Call call) {
    return Optional.empty();
  }

  /**
   * Copies the standby, isolates the copy, and brings it to where only the promotion is left. It
   * fails before it writes anything if the disk lacks room.
   */
  Outcome makeCopy(Call call, CopyProgress progress);

  /**
   * Promotes the copy, and is done once that accepts writes. The time that it takes is reported as
   * the recovery time. The detail tells an operator how to connect to the copy.
   */
  Outcome promoteCopy(Call call);

  /**
   * Runs one check on the promoted copy. It is done if the check passes. The detail is stored and
   * shown to viewers, so it must not quote the database's contents.
   */
  Outcome checkCopy(Call call, DrillCheck check);

  /**
   * Stops the copy and deletes it. It is done once nothing is left, also if there never was one.
   */
  Outcome removeCopy(Call call);
}
