package io.fenceline.model.state;

import io.fenceline.model.plan.SiteName;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What was known, at a grant, of the writes that the new owner might lack.
 *
 * @param from the site whose writes they are
 * @param position the last that it reported, if it did
 * @param lagBytes at the last trusted reading that was recorded; null if that had none
 * @param maxLagBytes the plan's limit, below which a change of lag is not recorded
 * @param lossWindowSeconds the longest time for which that site can have taken writes after the new
 *     owner was last seen in step with it; null if that is unknown, or if nothing was at risk
 */
public record DataAtRisk(
    Basis basis,
    @Nullable SiteName from,
    @Nullable String position,
    @Nullable Long lagBytes,
    long maxLagBytes,
    boolean lossAccepted,
    @Nullable Duration lossWindowSeconds) {

  /** From the most assuring to the least. A site has the last that any of its workloads has. */
  public enum Basis {
    /** Nobody else was granted the plan in between. */
    SAME_OWNER,
    /** It reached the old owner's last position. */
    CAUGHT_UP,
    /** It was in the in-sync set, or caught up from a site that was. */
    IN_SYNC,
    /** It reported no lag once the old owner was fenced. */
    DRAINED,
    /** It uses the storage that the old owner wrote to. */
    SHARED_STORAGE,
    /** Nothing showed where the old owner had stopped. */
    UNCONFIRMED,
    /** It was not seen to reach the old owner's last position. */
    BEHIND;

    public boolean risksData() {
      return this == UNCONFIRMED || this == BEHIND;
    }
  }
}
