package io.fenceline.driver;

import org.jspecify.annotations.Nullable;

/**
 * Whether a standby could take over.
 *
 * @param lagBytes how far it is behind; null where the workload has no such measure
 * @param quorum present if the owner's commits wait for standbys
 * @param fix what an operator should do about a standby that is not ready; null if {@code fenceline
 *     standby} repairs it. A changed fix is written to the store, so it must not contain a figure
 *     that changes from one reading to the next
 */
public record Readiness(
    boolean ready,
    @Nullable Long lagBytes,
    String detail,
    @Nullable CommitQuorum quorum,
    @Nullable Qualifier qualifier,
    @Nullable String fix) {
  /**
   * The owner's setting for synchronous commit.
   *
   * @param size how many standbys must confirm a commit
   * @param member whether this standby can be one of them
   */
  public record CommitQuorum(int size, boolean member) {}

  /** What else the engine must know of a reading. */
  public enum Qualifier {
    /**
     * It is ready as far as it can tell, but the owner could not be asked. The true lag may be
     * larger, so it does not count as having been in step with the owner.
     */
    NOT_COMPARED,
    /** It has writes that the owner lacks. */
    DIVERGED,
    /** A promotion would fail and leave no writer, so no consent allows a failover to it. */
    CANNOT_PROMOTE,
    /** It no longer has writes that it had. This counts even while the owner is down. */
    LOST_WRITES
  }

  public Readiness(
      boolean ready, @Nullable Long lagBytes, String detail, @Nullable CommitQuorum quorum) {
    this(ready, lagBytes, detail, quorum, null, null);
  }

  public Readiness(boolean ready, @Nullable Long lagBytes, String detail) {
    this(ready, lagBytes, detail, null);
  }

  public Readiness withDetail(String value) {
    return new Readiness(ready, lagBytes, value, quorum, qualifier, fix);
  }

  public Readiness withLagBytes(@Nullable Long value) {
    return new Readiness(ready, value, detail, quorum, qualifier, fix);
  }

  public Readiness withQuorum(@Nullable CommitQuorum value) {
    return new Readiness(ready, lagBytes, detail, value, qualifier, fix);
  }

  public Readiness withQualifier(Qualifier value) {
    return new Readiness(ready, lagBytes, detail, quorum, value, fix);
  }

  public Readiness withFix(@Nullable String value) {
    return new Readiness(ready, lagBytes, detail, quorum, qualifier, value);
  }

  public static Readiness notReady(String detail) {
    return new Readiness(false, null, detail);
  }

  /**
   * See {@link Qualifier#NOT_COMPARED}.
   *
   * @param knownLagBytes how far it is behind the last position that it knows the owner had
   */
  public static Readiness notCompared(long knownLagBytes, String detail) {
    return new Readiness(true, knownLagBytes, detail).withQualifier(Qualifier.NOT_COMPARED);
  }
}
