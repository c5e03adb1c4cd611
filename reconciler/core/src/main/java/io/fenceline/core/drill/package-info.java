/**
 * Drills: proving that a failover would give a working database, without touching production.
 *
 * <p>{@code DrillCommands} or {@code DrillSchedule} stores a {@code DrillState.Run} in the plan's
 * state. The site's node does all the work by itself, so that neither a change of leader nor an
 * outage of etcd can leave a copy behind, and writes a {@code DrillReport} as it goes. Meanwhile
 * {@code DrillRule} has every fence and shield read. {@code DrillVerdict} then judges the two.
 *
 * <pre>
 * REQUESTED, WAITING, COPYING, PROMOTING, CHECKING, (KEPT,) REMOVING, REMOVED
 * </pre>
 *
 * <p>Invariants: a drill asks for no call that changes a fence, and no other rule reads its state,
 * so nothing waits for it. To cancel it, the leader only removes the run from the state. A node
 * removes every copy in its journal that the state does not ask for, and all of them when it
 * starts. If its journal was lost, it has the driver remove whatever copy there may be.
 *
 * <p>A race: dc2's node is copying when dc1 dies. The decision that starts the failover also drops
 * the run. The node interrupts the copy when it sees that, and the promotion of the real standby
 * does not wait for the removal. If the node is killed first, its next process finds the journal's
 * entry and removes the copy, with or without etcd.
 */
@NullMarked
package io.fenceline.core.drill;

import org.jspecify.annotations.NullMarked;
