package io.fenceline.sim.promises;

/** What really happened in a simulation broke one of the promises. */
public final class BrokenPromiseException extends RuntimeException {
  private final Promise promise;

  BrokenPromiseException(Promise promise, String detail) {
    super(promise + ": " + detail);
    this.promise = promise;
  }

  public Promise promise() {
    return promise;
  }
}
