package io.fenceline.sim;

/** What really happened in a simulation broke one of the promises. */
public final class BrokenPromiseException extends RuntimeException {
  BrokenPromiseException(String promise, String detail) {
    super(promise + ": " + detail);
  }
}
