/**
 * Makes sites follow the owner. {@code FollowOwnerRule} does so for the standbys after a failover.
 * {@code StandbyRule} carries out {@code fenceline standby} for a site that was fenced, and {@code
 * StandbyAssessment} says whether that would be refused.
 *
 * <p>A return to standby is stored as the site's task, with one of these steps:
 *
 * <pre>
 * SHIELD    raise the owner's shields
 * STORAGE   confirm the storage fence, if the storage is shared
 * POWER     record a debt, then power the host on
 * WORKLOAD  fence the workload, which starts it as a standby and clears the debt
 * NETWORK   release the network fences
 * REJOIN    rejoin, rewind or rebuild from the owner
 * READY     wait until the standby reads as ready
 * </pre>
 *
 * <p>Invariants: the site's workload is never unfenced. Its host is powered on only while the site
 * owes a fence, so the owner's shields stay up until the workload is proven to be a standby.
 * Diverged data is discarded only with {@code --discard-diverged}.
 *
 * <p>A workload with no data proves nothing, and no fence changes that. In step WORKLOAD the
 * operator's command has its driver seal the storage instead. It then reads as durably fenced like
 * any half-rebuilt standby, before a network fence is released or the copy begins. In a new plan
 * the seal comes first, and step SHIELD waits for the adoption that it allows.
 *
 * <p>A long REJOIN is a series of short calls, each of which reports progress ({@code
 * StandbyProgress}). So a failover or a fence waits for one such call at most.
 *
 * <p>A race: dc1's host is booting in step WORKLOAD when a failover starts. The revoke ends the
 * task. dc1 still owes the fence that was recorded before the power-on, so it counts as possibly
 * active, and the failover must fence it before the grant.
 */
@NullMarked
package io.fenceline.core.standby;

import org.jspecify.annotations.NullMarked;
