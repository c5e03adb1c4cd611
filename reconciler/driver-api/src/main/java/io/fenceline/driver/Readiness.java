package io.fenceline.driver;

import org.jspecify.annotations.Nullable;

/**
 * Whether a standby could take over.
 *
 * @param lagBytes how far it is behind; null where the workload has no such measure
 * @param quorum present if the owner's commits wait for standbys
 */
public record Readiness(
    boolean ready, @Nullable Long lagBytes, String detail, @Nullable CommitQuorum quorum) {
  /**
   * The owner's setting for synchronous commit.
   *
   * @param size how many standbys must confirm a commit
   * @param member whether this standby can be one of them
   */
  public record CommitQuorum(int size, boolean member) {}

  public Readiness(boolean ready, @Nullable Long lagBytes, String detail) {
    this(ready, lagBytes, detail, null);
  }

  public Readiness withDetail(String value) {
    return new Readiness(ready, lagBytes, value, quorum);
  }

  public static Readiness notReady(String detail) {
    return new Readiness(false, null, detail);
  }
}
