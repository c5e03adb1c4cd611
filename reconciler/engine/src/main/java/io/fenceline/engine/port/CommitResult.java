package io.fenceline.engine.port;

/** How a commit ended. */
public sealed interface CommitResult {
  /** It is durable, at this revision. */
  record Committed(long revision) implements CommitResult {}

  /** A guard did not hold, and nothing was written. */
  record Conflict() implements CommitResult {}

  /**
   * No answer came. The transaction may have been applied, or may still be. Only a later commit
   * under the same guards rules that out.
   */
  record Unknown(String cause) implements CommitResult {}
}
