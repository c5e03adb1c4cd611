package io.fenceline.engine.records;

/**
 * What tells one store from another, or from itself before it was wiped.
 *
 * @param id random, and written with the first election
 */
public record StoreRecord(String id) {}
