package io.fenceline.engine.api;

/** A backup cannot be trusted. The message names the line and the cause. */
public final class BadBackupException extends RuntimeException {
  public BadBackupException(long line, String cause) {
    super("line " + line + ": " + cause);
  }
}
