package io.fenceline.engine.store;

/**
 * A record is damaged, or a newer version wrote it. It is never read as absent, and never replaced.
 */
public final class UnreadableRecordException extends RuntimeException {
  public UnreadableRecordException(String key, String cause) {
    super("the record " + key + " cannot be read: " + cause);
  }
}
