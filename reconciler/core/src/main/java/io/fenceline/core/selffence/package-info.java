/**
 * Self-fencing: an owner that loses the store stops itself, so that another site can take over
 * although nobody can reach the owner to fence it.
 *
 * <p>This comment is the whole protocol. {@code docs/guides/self-fencing.md} is the operator's view
 * of it.
 *
 * <h2>The idea</h2>
 *
 * <p>If a site is cut off together with its BMC, the leader can get no proof that it is fenced.
 * Three things then take the place of proof:
 *
 * <ol>
 *   <li><b>The self-fence.</b> The owner's node fences its own site when none of its heartbeats has
 *       counted for {@code after_seconds}. A heartbeat <i>counts</i> for a plan if it comes back
 *       through the node's mirror of the store, and the site still owns the plan in that view. It
 *       counts from when it was sent. It also counts while the plan is frozen, because no failover
 *       can begin then.
 *   <li><b>The dead-man switch</b> (a watchdog or a BMC's timer) covers a node that hangs, dies or
 *       fails to fence. It stops the host unless it is renewed within {@code expires_seconds}, and
 *       the node renews it only while its heartbeats count.
 *   <li><b>The arming record</b> ({@code ArmingRecord}, at {@code live/armed/PLAN}) is the node's
 *       promise to the leader that both are in place, and with which timings. With {@code
 *       backs_failover}, a failover that gets no proof waits until the switch must have fired, and
 *       then goes on.
 * </ol>
 *
 * <p>The wait lets the grant pass, but proves nothing. The old owner still owes a fence, and the
 * new owner's shield stays up until that debt is paid.
 *
 * <h2>States</h2>
 *
 * <p>The capitals are the stages of the arming record. A record names one site and one generation,
 * so each new grant starts again at the top.
 *
 * <pre>{@code
 *           +-------------------+   the switch has stopped
 * grant --> | no record or IDLE | <---------------------------+
 *           +-------------------+                             |
 *                     | the plan is ACTIVE, a heartbeat       |
 *                     | has counted, and the switch is        |
 *                     v journalled and confirmed running      |
 *           +-------------------+  pause, enabled: false  +----------+
 *           |       ARMED       | ----------------------> | RELEASED |
 *           | renews the switch |  or SIGTERM             +----------+
 *           +-------------------+               the promise is withdrawn;
 *                     | no heartbeat has counted   the switch may still run
 *                     | for after_seconds, or a
 *                     v disarm came too late
 *           +-------------------+  no level fences it, or the node is dead
 *           |      fencing      | ----------------------> the switch fires
 *           |   (not stored)    |
 *           +-------------------+
 *                     | a level reads FENCED
 *                     v
 *           +-------------------+  the site is started again
 *           |    SELF_FENCED    | ----------------------> back to the top
 *           +-------------------+
 * }</pre>
 *
 * <p>The switch is stopped in four cases, which {@code SelfFenceController.mayStopDeadman} lists:
 * the store has acknowledged a disarm; the site is durably fenced; a planned failover has revoked a
 * site whose switch other plans share; or the store has acknowledged SELF_FENCED. That stage is
 * written only when the store is back and nobody took over. A node without a working switch is
 * ARMED too, but with no expiry in its record, which backs no failover. The duty to fence itself
 * begins with the grant, before ARMED, and is kept in the node's journal.
 *
 * <p>Several plans on one host may share a switch and a power fence. The switch is then renewed
 * only while the heartbeats count for all of them, and the power is cut only when all are due to
 * fence.
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li><b>The node is never slower than its record says.</b> It shortens a timing before it
 *       records that. It lengthens one, or disarms, only after the mirror shows the record that
 *       says so. See {@code SelfFenceController.fenceDeadline}, {@code isWithinPromisedExpiry} and
 *       {@code mayStopDeadman}. After a restart, the switch alone keeps this promise: see below.
 *   <li><b>The record cannot change after the revoke.</b> Only the owner's node writes it, in a
 *       transaction that is guarded by the revision of the plan's state. See {@code
 *       SelfFenceManager.SelfFenceRunner.writeArming}.
 *   <li><b>The switch is not renewed later than {@code after_seconds} after the last heartbeat that
 *       counted</b>, and has one call in flight at a time. See {@code DeadmanDemand.mayRenew}.
 *   <li><b>The journal has a switch before the switch is armed</b>, so a restarted process knows
 *       that a switch is running, and can renew or stop it once it reaches the store. See {@code
 *       DeadmanRegistration}.
 *   <li><b>A record backs a failover only while the node's last heartbeat is from the process that
 *       wrote it.</b> A later process may be on a rebooted host, where no switch runs. See {@link
 *       io.fenceline.core.failover.SelfFenceTimeout}.
 *   <li><b>An observation overrules the wait.</b> While the old owner's workload or probe answers
 *       as running, the wait does not let the grant pass. If it still answers when the wait is
 *       over, that failover never relies on the switch again. See {@code FenceSteps} in {@code
 *       core.failover}.
 * </ol>
 *
 * <h2>Why the wait is long enough</h2>
 *
 * <p>Let T be the moment at which the node sent the last heartbeat that counted.
 *
 * <pre>{@code
 * T                     T + after        + expires            + 2 x expires
 * |--- renewals allowed ---|--- the last one ---|--- the switch ---|
 *                               is on its way        counts down     the host is stopped
 * }</pre>
 *
 * <p>The last renewal is sent before T + after. The network may delay it, but if it takes more than
 * one expiry, the switch has fired before it arrives. So the host has stopped by T + after + 2 x
 * expires. The leader waits that long, plus 5 % for clocks that run at different rates, plus 1 s
 * ({@code ArmingRecord.Timings.timeUntilSurelyFired}). With 60 s and 30 s, that is 127 s.
 *
 * <p>No clocks are compared, and the leader does not know T. It measures on its own monotonic clock
 * from a moment that cannot be before T: when it first saw the node's newest heartbeat, or the
 * revoke if that was earlier. The revoke will do because a heartbeat that is stored after it does
 * not count. A new leader may have seen both later, which only makes the wait longer.
 *
 * <h2>A restart during an outage of the store</h2>
 *
 * <p>The new process finds its duty in the journal. It cannot know when the last heartbeat counted,
 * so it waits a grace period and then fences:
 *
 * <ul>
 *   <li>{@code after_seconds} at the first restart, unless the old process had begun to fence;
 *   <li>3 s at the next two, and no time after that, so that a node in a crash loop still fences.
 * </ul>
 *
 * <p>It cuts no power in its first 15 s, or else a host that once powered itself off would do so at
 * every boot.
 *
 * <p>The grace can make the self-fence later than the arming record says. That is safe because the
 * leader waits only for the switch, and <b>the new process does not renew the switch until a
 * heartbeat counts</b>. The old process's last renewal runs out as if there had been no restart.
 * Once a heartbeat of the new process is stored, the old record backs no failover (invariant 5).
 *
 * <h2>A race: a disarm against a revoke</h2>
 *
 * <p>The owner's node gets SIGTERM and sends RELEASED, while the leader begins a failover and sends
 * the revoke. It would be fatal if the node stopped its switch and left the database running while
 * the leader waited for that switch. The store puts the two writes in an order:
 *
 * <ul>
 *   <li><b>RELEASED is first.</b> The node sees it in its mirror, and only then stops the switch.
 *       Any view that has the revoke has RELEASED too, so the leader does not wait. It needs proof
 *       or an attestation, as if there were no self-fencing.
 *   <li><b>The revoke is first.</b> The node's write fails its guard, so the record stays ARMED and
 *       the leader may wait on it. The node sees that it has lost the plan while it wanted to
 *       disarm, and fences its site at once. The switch runs until that fence is durable.
 *   <li><b>The node gets no answer.</b> It cannot tell which happened, so it assumes the second,
 *       and fences after 5 s.
 * </ul>
 *
 * <h2>Who does what</h2>
 *
 * <p>The classes in this package do no I/O and read no clock. Those in {@code
 * io.fenceline.engine.selffence} run them on the owner's node.
 *
 * <pre>{@code
 * decides (here)         runs it (engine.selffence)        job
 * SelfFenceController    SelfFenceManager.SelfFenceRunner  one site of one plan: when to arm,
 *                                                          disarm and fence
 *                        SelfFenceEscalation               fences the site, level by level
 *                        SharedPowerOff                    powers off a host that plans share
 * DeadmanController      DeadmanRunner                     one switch, for all the plans on it
 *                        DeadmanRegistration               one plan's use of that switch
 * }</pre>
 *
 * <p>A {@link io.fenceline.core.selffence.SelfFenceController} is given a {@link
 * io.fenceline.core.selffence.LastSeenPlan}, and keeps a {@link
 * io.fenceline.core.selffence.SelfFenceJournalEntry} so that it can fence after a restart with no
 * store. It sends the switch's controller a {@link io.fenceline.core.selffence.DeadmanDemand}, and
 * gets a {@link io.fenceline.core.selffence.DeadmanStatus} back.
 *
 * <p>On the leader, {@link io.fenceline.core.failover.SelfFenceTimeout} is the wait, which the
 * failover's {@code FenceSteps} uses. {@link io.fenceline.core.selffence.Disarming} tells a pause
 * or a commit whether the node has disarmed, and {@link
 * io.fenceline.core.selffence.ArmingHistoryRule} writes the history. The simulator's transcripts
 * {@code self-fence-*.txt} show whole runs.
 */
@NullMarked
package io.fenceline.core.selffence;

import org.jspecify.annotations.NullMarked;
