package io.fenceline.engine.port;

/** The store gave no answer in time. The message is for operators. */
public final class StoreUnavailableException extends RuntimeException {
  public StoreUnavailableException(String message) {
    super(message);
  }
}
