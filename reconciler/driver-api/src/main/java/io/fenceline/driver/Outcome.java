package io.fenceline.driver;

import org.jspecify.annotations.Nullable;

/**
 * How a change ended. It is never proof: the engine reads the device back.
 *
 * @param progress present with {@link Kind#IN_PROGRESS}
 */
public record Outcome(Kind kind, String detail, @Nullable Progress progress) {
  /** The engine retries each kind at its own rate. */
  public enum Kind {
    DONE,
    /** The device was silent. */
    NO_ANSWER,
    /** The device answered, and refused or failed. */
    FAILED,
    UNSUPPORTED,
    /** Following the owner would discard writes, and nobody has agreed to that. */
    DIVERGED,
    /**
     * From {@link Standby#standbyInSteps}, {@link Switchover} and {@link SynchronousCommit} only:
     * the work goes on, and needs another call.
     */
    IN_PROGRESS
  }

  public Outcome(Kind kind, String detail) {
    this(kind, detail, null);
  }

  public static Outcome inProgress(Progress progress) {
    return new Outcome(Kind.IN_PROGRESS, progress.describe(), progress);
  }

  /** For work whose size is not known. */
  public static Outcome inProgress(String detail) {
    return new Outcome(Kind.IN_PROGRESS, detail);
  }

  public static Outcome done(String detail) {
    return new Outcome(Kind.DONE, detail);
  }

  public static Outcome noAnswer(String detail) {
    return new Outcome(Kind.NO_ANSWER, detail);
  }

  public static Outcome failed(String detail) {
    return new Outcome(Kind.FAILED, detail);
  }

  public static Outcome unsupported(String detail) {
    return new Outcome(Kind.UNSUPPORTED, detail);
  }

  public static Outcome diverged(String detail) {
    return new Outcome(Kind.DIVERGED, detail);
  }
}
