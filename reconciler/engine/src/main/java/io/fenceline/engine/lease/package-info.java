/**
 * Answers "may this site write now?" for workloads and load balancers. A lease is a second defence
 * and never proof: no failover waits for one to run out, so nothing about a lease is stored.
 *
 * <p>{@link io.fenceline.engine.lease.LeaseReader} reads the plan's state from the store, and
 * {@code Lease} in {@code core.status} turns it into the answer. It has a loop of its own, so that
 * busy calls and decisions do not delay it.
 *
 * <h2>States of a request</h2>
 *
 * <pre>{@code
 * waiting for ---> being read ---> active or not active    the store answered
 * the next read      |      +----> not found               no such plan or site, or retired
 *      ^             |      +----> unknown                 no answer in time, or the store has lost data
 *      +-------------+                |
 * the plan got a newer generation     +--> the last answer, marked stale, if the caller asked
 * during the read                          for that (LastKnownLeases)
 * }</pre>
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li>An answer that is not marked stale rests on a linearizable read that began after the
 *       request arrived. The mirror, which may be behind, is never used for it.
 *   <li>A node never answers with a lower generation than it has answered, journalled or been told
 *       of by another node. A store that was restored from an old snapshot therefore gives
 *       "unknown".
 *   <li>No stale answer is given for a site that this node has begun to self-fence.
 * </ol>
 *
 * <h2>A race: a request that arrives during a read</h2>
 *
 * <p>A read of the plan is in flight, and the store has already served it. The leader revokes the
 * plan, and then the old owner asks for its lease. If that request shared the read in flight, it
 * would be told "active" after the revoke. So it waits for the next read, together with all the
 * others that arrive meanwhile.
 */
@NullMarked
package io.fenceline.engine.lease;

import org.jspecify.annotations.NullMarked;
