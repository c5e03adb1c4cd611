/**
 * The start gate: after a reboot a workload cannot start until its node writes a permit, so that an
 * old primary does not boot as a second writer. A permit lasts until the next reboot.
 *
 * <p>{@link io.fenceline.core.startgate.OwnerRestart} decides whether a primary may start. On the
 * leader, {@link io.fenceline.core.startgate.OwnerRestartRule} requests the readings that this
 * needs. On the workload's node, {@code StartGateRunner} in {@code engine.startgate} installs the
 * gate and writes the permits. Once a gate protects the owner, {@link
 * io.fenceline.core.startgate.PowerRestorePolicyRule} lets its host come back on after a blackout.
 *
 * <h2>States</h2>
 *
 * <pre>{@code
 *          the plan is adopted               a standby: at once, even with no store
 *          and enforced                      a primary: once OwnerRestart allows it
 * no gate ---------------------> installed ----------------------------------------> permitted
 *    ^                            |     ^                                              |
 *    +----------------------------+     +----------------------------------------------+
 *     the plan is observed or retired,                    the host reboots
 *     or fenceline release is run
 * }</pre>
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li>The node's journal lists a gate before the gate is installed, so a standby can be
 *       permitted, and a gate removed, without the store.
 *   <li>A primary is permitted only on a view of the store that is at most 5 s old, in which its
 *       site owns the plan, the plan is ACTIVE, and no operation is under way.
 *   <li>In that view, each other site that can be read has been read since the owner stopped, and
 *       none is a primary. Somebody may have promoted a standby by hand while the owner was down.
 * </ol>
 *
 * <h2>A race: a permit against a revoke</h2>
 *
 * <p>The owner's host reboots. Its node sees that it still owns the plan, and calls the driver to
 * write the permit. Before that call runs, the leader revokes the plan. The failover cannot grant
 * the plan until it has fenced this host. If the permit is written first, the fence stops the
 * database. If the fence is first, the driver refuses the permit, because it carries an older
 * generation than the fence did.
 */
@NullMarked
package io.fenceline.core.startgate;

import org.jspecify.annotations.NullMarked;
