package io.fenceline.engine.store;

/**
 * The store's identity. A node that finds another id than its journal has knows that the store was
 * wiped or replaced.
 *
 * @param id random, and written with the first election
 * @param format the newest format that its records may have. A build that reads only older ones
 *     cannot use the store
 */
public record StoreRecord(String id, int format) {
  public StoreRecord {
    // Format 1 has no such field.
    format = Math.max(format, 1);
  }
}
