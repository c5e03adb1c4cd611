/**
 * Routes, which send a plan's clients to its owner.
 *
 * <p>The leader makes no call to a route. Each route's node reads the plan's state, keeps the route
 * in line with it ({@code RouteRunner}, in the engine), and reports what it finds. So a route that
 * is broken or slow cannot delay a failover, and one that was reset is corrected.
 *
 * <pre>
 * a switchover, in the store         the route's node
 * 1. a hold is recorded              journals it, holds, and reports
 * 2. revoke, fence, grant, promote   holds again if the route has restarted
 * 3. ACTIVE, and the hold has ended  reads the store once more, points, releases, and reports
 * 4. the hold is deleted
 * </pre>
 *
 * <ul>
 *   <li>A route is pointed only at the owner of an ACTIVE plan, and only after a linearizable read
 *       has confirmed that owner. A node that is cut off therefore moves no route back.
 *   <li>A hold is in the store and in the node's journal before it is sent. The node releases it
 *       when it ends, at the route's limit, when the node stops, and when it starts again and
 *       cannot read the store.
 *   <li>A route on the owner's host is withdrawn when the site loses the plan or fences itself.
 *       Losing the store or restarting the node changes no route.
 * </ul>
 *
 * <p>One race: the leader runs a route, holds it, and is killed. The next leader finds the hold in
 * the store, repeats it, and releases it when the switchover ends. If no node can become the
 * leader, each one that may lead releases the route a little after its limit.
 */
@NullMarked
package io.fenceline.core.route;

import org.jspecify.annotations.NullMarked;
