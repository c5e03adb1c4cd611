/**
 * What a node does to devices. {@link io.fenceline.engine.agent.NodeAgent} is the entry point, and
 * everything runs on the site loop. This package runs the calls that the leader has recorded, and
 * the routine checks. The agent also drives {@code engine.selffence}, {@code engine.startgate} and
 * the handler in {@code engine.nodequery}. All of them reach the drivers through {@code
 * engine.device}.
 *
 * <h2>The life of a device call</h2>
 *
 * <p>The leader writes a call's record to {@code live/calls/PLAN/ID} in the same transaction as the
 * decision that wants it. {@code CallRunner} on the executing node sees it in the mirror. A read is
 * made at once. A call that changes a device is run by a {@code ChangeCall}, which writes the
 * record through a {@code CallClaim}:
 *
 * <pre>{@code
 * issued --> queued --> claimed --> acting --> reading back --> finished --> deleted
 *              ^                                    |                     (by the leader, as it
 *              +------------- resting <-------------+                      takes the result in)
 *                        a repeating call got no answer
 * }</pre>
 *
 * <ul>
 *   <li><b>queued:</b> it waits for any opposite change of the same target on this node.
 *   <li><b>claimed:</b> the node has written its name into the record, by compare-and-swap. It then
 *       waits for its journal to hold the call's generation.
 *   <li><b>resting:</b> a repeating call, which collects a debt, is repeated while the device is
 *       silent. Only its first attempt is written to the store.
 * </ul>
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li>No device is changed without a claim, so a call that the leader withdraws while it is
 *       unclaimed never runs.
 *   <li>The call's deadline runs from before the claim was sent. The leader counts from when it saw
 *       the claim and adds a margin, so the node gives up first. Until then the leader issues
 *       nothing opposite at that site.
 *   <li>A call of a lower generation than the journal's is not made.
 *   <li>Only the read-back says what state a device is in. That the driver accepted a fence is not
 *       proof.
 * </ol>
 *
 * <h2>A race: a call that ends after the leader gave up on it</h2>
 *
 * <p>A node claims an unfence, and its driver hangs past the deadline and ignores the interrupt.
 * The leader closes the call, and later reads the device as fenced. Then the driver returns, and
 * may have undone that fence. The node finds the record gone, so it writes a new one named {@code
 * late~ID} ({@code CallClaim.reportLateChange}). The leader then discards what it knew of that
 * site, and has it read again.
 */
@NullMarked
package io.fenceline.engine.agent;

import org.jspecify.annotations.NullMarked;
