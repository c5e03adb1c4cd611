package io.fenceline.engine.port;

/** How a commit ended. */
public sealed interface CommitResult {
  /** It is durable, at this revision. */
  record Committed(long revision) implements CommitResult {}

  /** A guard did not hold, and nothing was written. */
  record Conflict() implements CommitResult {}

  /** It may have landed, and may still land. Only resending the same transaction settles it. */
  record Unknown(String cause) implements CommitResult {}
}
