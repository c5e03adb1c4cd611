package io.fenceline.engine.store;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.state.Tick;

/**
 * The last restore of one plan, which lets a second run of it take up where the first ended.
 *
 * @param backup the checksum of the backup
 * @param generation the one at which it froze the plan
 * @param room the first tick that neither the store nor the backup had used
 * @param at its own tick. Those from {@code room} up to it are for history that has to move
 */
public record RestoreRecord(String backup, Generation generation, Tick room, Tick at) {}
