package io.fenceline.engine.store;

/**
 * A record is damaged, or a newer release wrote it. Callers must not treat such a record as absent
 * or overwrite it, since it may hold an owner or a debt.
 */
public final class UnreadableRecordException extends RuntimeException {
  public UnreadableRecordException(String key, String cause) {
    super("the record " + key + " cannot be read: " + cause);
  }
}
