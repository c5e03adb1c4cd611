/**
 * Shields: firewall rules at the owner that refuse the other sites' networks. If a site that could
 * not be fenced comes back, its applications cannot write to the new owner.
 *
 * <h2>States of an {@code unproven} shield</h2>
 *
 * <pre>
 *  not needed --(another site owes a fence, or is not proven fenced)--&gt; needed
 *  needed --(every other site reads fenced)--&gt; wait, recheck, wait, recheck --&gt; not needed
 * </pre>
 *
 * <p>Any bad reading starts the two rechecks again. A shield in {@code always} mode stays up while
 * its site owns the plan. One in {@code debt} mode is up exactly while another site owes a fence or
 * is found running. {@code ShieldRule} keeps the shields in line with this state, {@code
 * ShieldRaiser} raises them for an operation, and {@code BootShield} lists those that a node raises
 * when it starts.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>The owner's shields stay up while any site owes a fence.
 *   <li>A non-owner's shields are lowered only once that site is fenced.
 * </ul>
 *
 * <h2>A race: the owner reboots during a debt</h2>
 *
 * <p>dc1 is dark and owes a fence, so dc2's shield is up. dc2's host reboots, which empties its
 * firewall, and etcd is unreachable. No leader can tell dc2's node to raise the shield. The node
 * therefore keeps its {@code BootShield}s in its journal, and raises them before it connects to the
 * store.
 */
@NullMarked
package io.fenceline.core.shield;

import org.jspecify.annotations.NullMarked;
