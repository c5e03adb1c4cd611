/**
 * Managed synchronous replication: {@code replication.mode} {@code sync} and {@code strict}.
 *
 * <p>Three things must agree. The store's <em>in-sync set</em> says who may be promoted without
 * consent. The store's <em>required</em> sites say whom commits are to wait for. The database's
 * <em>setting</em> says whom they do wait for. The invariant is that <b>every site in the in-sync
 * set holds every acknowledged write</b>.
 *
 * <p>The leader changes the first two, in {@link io.fenceline.core.replication.InSyncRule}. Only
 * the owner's node changes the setting, one call at a time, as {@link
 * io.fenceline.core.replication.CommitMonitor} tells it to.
 *
 * <pre>
 * to add dc2                                   to drop dc2
 * 1. store: dc2 is required                    1. the node reports that dc2 has stalled
 * 2. setting: commits wait for dc2             2. store: dc2 is neither required nor in sync
 * 3. the node notes the end of the log         3. the node syncs its journal
 * 4. dc2 confirms that far; the node reports   4. setting: commits go on without dc2
 * 5. store: dc2 is in sync
 * </pre>
 *
 * <ul>
 *   <li>The setting waits for every site that it names, so any one member has everything.
 *   <li>The set is part of the plan's state, which a revoke rewrites. So no shrink can be committed
 *       after a revoke, and an owner that cannot reach the store keeps waiting.
 *   <li>Only a report of a running primary drops a required site. A crash drops nobody.
 *   <li>A grant and a freeze empty the set. If a restored snapshot brings back a larger set, the
 *       owner's journal is ahead of the store, which freezes the plan.
 *   <li>A report names the version that it is about, so an old confirmation adds nobody.
 * </ul>
 *
 * <p>One race: dc2 stalls, and an operator fails over to it at the same moment. If the shrink is
 * committed first, the set is empty, and the failover needs the old owner's final position or
 * consent. If the revoke is first, the shrink is never decided. The old owner's commits then wait
 * until it is fenced, and dc2 has every one that was acknowledged.
 */
@NullMarked
package io.fenceline.core.replication;

import org.jspecify.annotations.NullMarked;
