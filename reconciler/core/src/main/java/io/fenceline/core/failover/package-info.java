/**
 * Changes of owner: planned and unplanned failovers, aborts, recoveries, and the adoption of a new
 * plan. Start at {@link io.fenceline.core.failover.FailoverSteps}, which lists the steps of each.
 *
 * <p>An operation is started by a command ({@code FailoverCommands}, once {@code FailoverPreflight}
 * has its readings and {@code Eligibility} has no refusal) or by a rule ({@code
 * AutomaticFailoverRule}, {@code ResumeOwnerRule}, {@code Adoption}). From then on {@code
 * OperationRule} runs its steps. A step makes no call itself. It tells the draft which calls it
 * wants, and finds their results in the state on a later decision.
 *
 * <h2>States</h2>
 *
 * The plan's phase is in capitals, and the operation's stored stage in brackets.
 *
 * <pre>
 *                 request accepted
 *   ACTIVE or   ------------------&gt;  ACTIVE or STOPPED (RAISE)          FROZEN
 *   STOPPED     &lt;------------------  shields go up; the owner serves       |
 *      ^             called off             |                              | recover
 *      |                                    | revoke: generation + 1       |
 *      |                                    v                              |
 *      |        BLOCKED (FENCE)  &lt;----&gt;  FENCING (FENCE)  &lt;----------------+
 *      |        a step has failed,       no site holds the plan:
 *      |        and is being retried     fence, catch up, confirm
 *      |                                    |
 *      |                                    | grant
 *      |             activate               v                  adoption
 *      +-----------------------------  PROMOTING (UNFENCE)  &lt;----------  PENDING
 *                                      the new owner is unfenced
 * </pre>
 *
 * If the owner's driver can prepare for a switchover, a planned failover has the stage PREPARE
 * before RAISE. The owner serves, no shield is up, and any unplanned failover replaces it.
 *
 * <p>If a planned failover fails between the revoke and the grant, it turns into a return to the
 * old owner. Only that return can become BLOCKED. After the revoke, an {@code abort} or a failover
 * to another site replaces the operation, and revokes again.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>The plan is granted only while every other site that may be active is proven fenced,
 *       attested down, decommissioned, or past its armed self-fence. A time-out is never proof.
 *   <li>For a site that may be active, only a reading that began after the revoke is proof.
 *   <li>Nothing records that a step is done. All steps between the revoke and the grant hold in the
 *       one decision that grants.
 *   <li>The plan is not granted while a fence call can still land on the destination.
 *   <li>A site that is passed without durable proof owes a fence from the grant on.
 *   <li>The destination has every acknowledged write that a reachable site holds. Any other loss is
 *       within {@code max_loss_seconds}, or a person has accepted it.
 *   <li>Every revoke raises the generation, and a generation has at most one owner.
 * </ul>
 *
 * {@code Invariants} checks the fencing, debt and generation rules again on every decision,
 * independently of this package's steps.
 *
 * <h2>A race: the old owner comes back during the catch-up</h2>
 *
 * <ol>
 *   <li>East's node falls silent. The failover to west revokes the plan at tick 10. East's BMC
 *       powers the host off, and reads "off" at tick 12, so {@code FENCE_OTHERS} is done.
 *   <li>{@code CATCH_UP} takes a minute, because a third standby holds more than west. Meanwhile
 *       somebody presses east's power button. No routine check has noticed yet.
 *   <li>The catch-up ends at tick 20. {@code CONFIRM} stores that tick, and asks for readings that
 *       begin after it. A slow reading from tick 19 that still says "off" does not count.
 *   <li>The BMC now reads "on". The next decision starts from the top, finds {@code FENCE_OTHERS}
 *       not done, discards the confirmation, and powers east off again.
 *   <li>Every step is checked and confirmed anew, and only then is west granted the plan. Had the
 *       operation stored "fencing is done", both sites would be writers.
 * </ol>
 */
@NullMarked
package io.fenceline.core.failover;

import org.jspecify.annotations.NullMarked;
