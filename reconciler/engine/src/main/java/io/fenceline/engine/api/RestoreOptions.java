package io.fenceline.engine.api;

/**
 * Who restores a backup, why, and how.
 *
 * @param force whether to freeze plans that are live
 */
public record RestoreOptions(String who, String why, boolean dryRun, boolean force) {}
