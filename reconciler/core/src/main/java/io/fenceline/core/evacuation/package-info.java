/**
 * Decides how {@code fenceline evacuate} moves many plans from one site to another.
 *
 * <p>{@code EvacuationPlanner} selects and orders the plans once, as an {@code EvacuationManifest}.
 * Whenever something changes, the leader asks {@code EvacuationScheduler} which plans may go now.
 * Each of those gets an {@code EvacuationRequest}, which the plan's own decision answers in {@code
 * EvacuationFailovers}. The answer and the plan's progress are stored as a {@code PlanResult}.
 *
 * <p>An evacuation is RUNNING, or BLOCKED while no plan is moving and some are revoked. It ends as
 * COMPLETED, INCOMPLETE, CANCELLED, SUPERSEDED or EXPIRED. A plan in it goes from WAITING through
 * MOVING to MOVED, unless it is BLOCKED, HELD_BACK, REFUSED, FAILED or SKIPPED.
 *
 * <p>A <em>wave</em> is a plan's depth in {@code depends_on}. A <em>group</em> is a set of plans
 * that share a power device at the old site. That device may fire only when none of them owns the
 * site. So all plans of a group are first checked for refusals, then revoked together, and each
 * then waits before its grant until it gets one of the {@code --parallel} slots.
 *
 * <p>Invariants: a plan is granted only after the plans that it depends on are active. A plan that
 * something else has moved since the selection is left alone. Nothing starts after the evacuation
 * has ended. The scheduler works from stored records, so a new leader simply goes on.
 *
 * <p>A race: an operator cancels just as the leader starts a plan's failover. The plan's decision
 * is committed on the condition that the evacuation's record is unchanged. So either the failover
 * starts first, and is then followed to its end, or the commit fails and the plan stays where it
 * is.
 */
@NullMarked
package io.fenceline.core.evacuation;

import org.jspecify.annotations.NullMarked;
