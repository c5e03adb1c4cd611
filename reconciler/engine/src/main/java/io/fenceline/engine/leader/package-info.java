/**
 * What a node does while it leads. {@link io.fenceline.engine.leader.Leader} starts these on the
 * leader's loop:
 *
 * <ul>
 *   <li>{@code PlanRunner} picks the next plan to decide for. {@code DecisionBuilder} runs the
 *       decider on it, and {@code DecisionTransaction} is what gets committed.
 *   <li>{@code EvacuationManager} runs evacuations. They are in this package because their records
 *       are committed in the plans' transactions.
 *   <li>{@code GitPoller} accepts commits.
 *   <li>{@code Housekeeper} keeps the store's size bounded.
 * </ul>
 *
 * <p>A plan is <em>idle</em>, <em>queued</em> for a decision, or has one commit <em>in flight</em>.
 * It is <em>halted</em> while its records cannot be read or the decider throws.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>Every commit is guarded by the term, and by the records that it replaces.
 *   <li>The leader changes no device. It commits a call together with the decision, and a node runs
 *       the call afterwards.
 *   <li>A new leader needs nothing from the old one. It starts from the mirror alone.
 * </ul>
 *
 * <p>A race: the commit of a grant times out, and may still be on its way. The leader decides again
 * from the same state, and sends a second transaction. Both are guarded by the state's revision, so
 * whichever arrives later fails. The mirror then shows the one that was applied, and the leader
 * goes on from there.
 */
@NullMarked
package io.fenceline.engine.leader;

import org.jspecify.annotations.NullMarked;
