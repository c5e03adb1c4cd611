package io.fenceline.engine.store;

/**
 * What tells one store from another, or from itself before it was wiped.
 *
 * @param id random, and written with the first election
 * @param format that of the newest build that has led. Older builds cannot use the store any more
 */
public record StoreRecord(String id, int format) {
  public StoreRecord {
    // Format 1 has no such field.
    format = Math.max(format, RecordCodec.OLDEST_FORMAT);
  }
}
