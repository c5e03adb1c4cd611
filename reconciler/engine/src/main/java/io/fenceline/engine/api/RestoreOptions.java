package io.fenceline.engine.api;

/**
 * An admin's order to restore a backup.
 *
 * @param force whether to freeze plans that are live
 */
public record RestoreOptions(String who, String why, boolean dryRun, boolean force) {}
