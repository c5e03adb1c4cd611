/**
 * Backs up the store, and merges a backup into it. These classes deal in lines of text, and the
 * caller handles the file. {@link io.fenceline.engine.backup.BackupWriter} produces a backup, and
 * {@link io.fenceline.engine.backup.RestoreRun} gives the steps of a restore.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>A backup has the states, their definitions and the accepted commit as of one revision.
 *   <li>A restore changes nothing until the whole file has been checked. It lowers no generation,
 *       names no owner and calls no device.
 *   <li>A restore that is interrupted is finished by running it again.
 * </ul>
 *
 * <p>A race: the leader adopts a plan from Git on an empty store while a restore is merging that
 * plan's saved state. Both commits are guarded by the state's revision. If the leader's comes
 * first, the restore reads the new state and merges into that. If the restore's comes first, the
 * leader decides again and finds the plan frozen.
 */
@NullMarked
package io.fenceline.engine.backup;

import org.jspecify.annotations.NullMarked;
