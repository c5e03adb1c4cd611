/**
 * How a node joins the cluster, shows that it is alive, and comes to lead. Nodes talk only through
 * the store, and use no etcd leases.
 *
 * <p>A starting node goes through these states:
 *
 * <ol>
 *   <li><em>Claiming its name</em>, in {@link io.fenceline.engine.cluster.Membership}. It comes
 *       back here if the store is wiped.
 *   <li><em>Waiting for older nodes to stop</em>, in {@link
 *       io.fenceline.engine.cluster.FormatUpgrade}, if the store is in an older format.
 *   <li><em>Following</em>: {@link io.fenceline.engine.cluster.HeartbeatSender} writes its
 *       heartbeats.
 *   <li><em>Leading</em>, once {@link io.fenceline.engine.cluster.Election} has found the leader
 *       absent or silent.
 * </ol>
 *
 * <p>Invariants: one process at a time can write under a node's name, because those writes are
 * guarded by its member record. One process at a time can commit decisions, because those are
 * guarded by the leader's record.
 *
 * <p>A race: the leader pauses for three seconds, and another node takes the lead. The old leader
 * wakes up and commits a decision that it made before the pause. The leader's record no longer has
 * its term, so the commit fails and nothing is written. Had its heartbeat arrived just before the
 * takeover, the takeover would have failed instead, since that is guarded by the last heartbeat
 * that was seen.
 */
@NullMarked
package io.fenceline.engine.cluster;

import org.jspecify.annotations.NullMarked;
