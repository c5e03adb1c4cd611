package io.fenceline.core.decider;

/**
 * A decision would have broken a promise, so it was not made. This is a bug, and halts that plan
 * alone.
 */
public final class BrokenInvariantException extends RuntimeException {
  BrokenInvariantException(String message) {
    super(message);
  }
}
