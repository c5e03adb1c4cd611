/**
 * {@code fenceline restart}. {@code RestartCommands} answers the request from what {@code
 * RestartAssessment} and {@code RestartOrder} find, and {@code RestartRule} carries it out. It is
 * stored in the plan's state as a {@code RestartProgress}, so a new leader continues it.
 *
 * <pre>
 * the owner     RESTART
 * a standby     RESTART, AWAIT_READY
 * rolling       RESTART and AWAIT_READY for each standby; then
 *               CHECK_SWITCHOVER, SWITCHOVER, AWAIT_OLD_OWNER
 * </pre>
 *
 * <p>The switchover is an ordinary planned failover, which stops the old owner. {@code
 * FollowOwnerRule} starts it again, so it gets no restart call.
 *
 * <p>Invariants: a restart call goes only to the owner of an ACTIVE plan, or to a site that is
 * known to be a standby. No other call waits for it. Automatic failover and the shields overlook a
 * workload that is down only while that call runs, which ends at its time-out or when its node
 * falls silent. Any other change of owner ends the restart. A restarting standby is not read as in
 * step, so its loss window grows.
 *
 * <p>A race: dc1's primary has stopped for a restart when an operator fails over to dc2. The revoke
 * ends the restart, but the call is still running. If dc1's node has seen the revoke, the driver is
 * told that the site no longer owns the plan, and starts nothing. If the fence reaches the driver
 * first, it interrupts the restart. If neither has arrived, the primary starts, and dc1 is where it
 * would be without the restart: it may be active, and the grant waits for its fence.
 */
@NullMarked
package io.fenceline.core.restart;

import org.jspecify.annotations.NullMarked;
