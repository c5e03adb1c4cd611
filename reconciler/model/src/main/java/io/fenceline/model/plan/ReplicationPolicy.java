package io.fenceline.model.plan;

import java.time.Duration;

/**
 * Who sets synchronous replication, and what happens when a standby is lost.
 *
 * @param standbys how many must confirm a commit
 * @param degradeAfter how long a standby may confirm nothing before it counts as lost
 */
public record ReplicationPolicy(Mode mode, int standbys, Duration degradeAfter) {
  public static final ReplicationPolicy DEFAULT =
      new ReplicationPolicy(Mode.MANUAL, 1, Duration.ofSeconds(2));

  /** The values of {@code replication.mode}. */
  public enum Mode {
    /** The operator sets it, or leaves it off. */
    MANUAL,
    /** Commits go on without the standbys that are lost. */
    SYNC,
    /** Commits wait until enough standbys are back. */
    STRICT
  }

  /** Whether Fenceline sets synchronous replication. */
  public boolean isManaged() {
    return mode != Mode.MANUAL;
  }
}
