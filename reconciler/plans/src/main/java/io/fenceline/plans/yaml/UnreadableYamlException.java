package io.fenceline.plans.yaml;

/** Ends the reading of a file that cannot be understood any further. */
final class UnreadableYamlException extends RuntimeException {
  private final SourceProblem problem;
  private final boolean pastLimit;

  UnreadableYamlException(SourcePosition at, String message) {
    this(at, message, false);
  }

  private UnreadableYamlException(SourcePosition at, String message, boolean pastLimit) {
    super(message, null, false, false);
    this.problem = new SourceProblem(at, message);
    this.pastLimit = pastLimit;
  }

  /** For a document that may be valid, but is too deep or too large. */
  static UnreadableYamlException pastLimit(SourcePosition at, String message) {
    return new UnreadableYamlException(at, message, true);
  }

  SourceProblem problem() {
    return problem;
  }

  boolean isPastLimit() {
    return pastLimit;
  }
}
