package io.fenceline.driver;

/**
 * Something that is wrong with a workload, found without changing it. The cause and the fix are one
 * line each, for an operator, with no secret in them.
 */
public record WorkloadProblem(Kind kind, String cause, String fix) {
  /** What the problem leads to. */
  public enum Kind {
    /** It is stopped, so little else can be checked. */
    NOT_RUNNING,
    /** A disk is too full for a promotion or a checkpoint, or cannot be written. */
    DISK_FULL,
    /** A disk still has room, but little. */
    DISK_FILLING,
    /** If the workload stopped, it would not come back as it is needed. */
    CANNOT_RESTART,
    /** A changed setting takes effect only at the next restart. */
    RESTART_PENDING,
    /** It could not be a standby of another site. */
    CANNOT_STREAM,
    /** If its history diverged from another site's, it would need a full copy. */
    CANNOT_REWIND,
    /** Its log is not reaching the archive. */
    ARCHIVE_FAILING,
    /** Its log is reaching the archive, but late. */
    ARCHIVE_BEHIND,
    /** It keeps much log for a consumer that is not reading it. */
    LOG_RETAINED,
    /** It runs outside the service that is meant to run it. */
    OUTSIDE_SERVICE,
    /** Some of its clients are set up to commit without waiting for a standby. */
    COMMITS_UNPROTECTED
  }

  /** The cause and the fix as one line. */
  public String describe() {
    return cause + "; to fix it, " + fix;
  }
}
