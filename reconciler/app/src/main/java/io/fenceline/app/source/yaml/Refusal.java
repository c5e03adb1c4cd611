package io.fenceline.app.source.yaml;

/** Ends the reading of a file that cannot be understood any further. */
final class Refusal extends RuntimeException {
  private final Problem problem;
  private final boolean pastLimit;

  Refusal(Position at, String message) {
    this(at, message, false);
  }

  private Refusal(Position at, String message, boolean pastLimit) {
    super(message, null, false, false);
    this.problem = new Problem(at, message);
    this.pastLimit = pastLimit;
  }

  /** For a document that may be sound, but is too deep or too large. */
  static Refusal pastLimit(Position at, String message) {
    return new Refusal(at, message, true);
  }

  Problem problem() {
    return problem;
  }

  boolean isPastLimit() {
    return pastLimit;
  }
}
