package io.fenceline.engine.store;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.state.Tick;

/**
 * Records the last restore of one plan, so that running an interrupted restore again continues it.
 *
 * @param backup the checksum of the backup
 * @param generation the generation at which the restore froze the plan
 * @param room the first tick that neither the store nor the backup had used
 * @param at the tick of the restore itself. The ticks from {@code room} up to it are reserved for
 *     history records that the restore has to renumber
 */
public record RestoreRecord(String backup, Generation generation, Tick room, Tick at) {}
