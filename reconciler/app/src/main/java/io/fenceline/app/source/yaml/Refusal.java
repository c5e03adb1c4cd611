package io.fenceline.app.source.yaml;

/** Ends the reading of a file that cannot be understood any further. */
final class Refusal extends RuntimeException {
  private final Problem problem;

  Refusal(Position at, String message) {
    super(message, null, false, false);
    this.problem = new Problem(at, message);
  }

  Problem problem() {
    return problem;
  }
}
