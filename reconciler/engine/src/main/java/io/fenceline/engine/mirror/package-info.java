/**
 * A node's copy of the store's {@code live/} keys. {@link io.fenceline.engine.mirror.MirrorFeed}
 * writes it on the site loop, and any thread may read it.
 *
 * <p>The mirror is <em>empty</em> until its first scan. It is <em>current</em> while the node's own
 * heartbeats keep coming back through the watch, and <em>stale</em> once none has for 2.5 s. A
 * stale mirror still serves the status, but the leader makes no decision from it.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>All the records of one plan are of one revision. Two plans may be seen at different
 *       revisions.
 *   <li>The mirror can always be behind the store, so every write that rests on it is guarded by
 *       the revisions that were read.
 *   <li>A damaged record of a plan halts that plan alone.
 * </ul>
 *
 * <p>A race: etcd is unreachable for a minute, and then this node's heartbeat happens to be the
 * first to get through. By the ordinary clock every other node has been silent for a minute, which
 * would start automatic failovers. Silence is therefore measured on a clock that stood still during
 * the outage, and the others get their full six intervals from now.
 */
@NullMarked
package io.fenceline.engine.mirror;

import org.jspecify.annotations.NullMarked;
