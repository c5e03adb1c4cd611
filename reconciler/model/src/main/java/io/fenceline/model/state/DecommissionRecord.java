package io.fenceline.model.state;

import java.time.Instant;
import java.util.List;

/**
 * An admin's statement that a site will never return. It counts as an attestation in every
 * failover, and ends when the site's workload answers or the site is durably fenced.
 *
 * @param made readings from this tick on can contradict it
 * @param releasedNetworks the site's networks that have been reused, and that shields no longer
 *     refuse
 */
public record DecommissionRecord(
    String who, String reason, Instant at, Tick made, List<String> releasedNetworks) {
  public DecommissionRecord {
    releasedNetworks = List.copyOf(releasedNetworks);
  }
}
