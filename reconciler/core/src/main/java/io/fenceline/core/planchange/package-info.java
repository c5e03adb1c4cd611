/**
 * Applies changes from Git to a running plan, and holds those that could do harm.
 *
 * <p>{@code PlanChanges} runs in every decision. It compares the plan in force with the accepted
 * commit's through {@code PlanDiff}. {@code ChangeHolds}, {@code SecretHolds} and {@code
 * SettingsTrials} give the reasons to wait. If there is none, {@code PlanInstaller} installs the
 * new version; otherwise it installs only {@code SafePartOfChange}. {@code CommittedMoves} starts
 * the failover that a commit asks for, and {@code CommitProgress} tells the forge how far all this
 * has got.
 *
 * <h2>States of a change</h2>
 *
 * <pre>
 * applied         the plan in force is the commit's
 * held            it applies by itself once the cause is gone: a site is fenced, an operation ends
 * on trial        the owner's new settings are being read beside the old ones
 * needs approval  it applies when an admin runs fenceline approve
 * disarming       nothing else holds it, and the owner's self-fence is being disarmed
 * orphaned        the plan's file is gone; the plan in force is still enforced
 * </pre>
 *
 * <p>Holds are computed afresh in each decision, and stored only so that they can be shown.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Without an admin's approval, a commit weakens no fence of a site that may be active,
 *       weakens no shield that must be up, and sends no secret to a new destination.
 *   <li>A commit cannot make a healthy owner read as down.
 *   <li>A reading is kept only while its target still acts on the same thing.
 *   <li>A stored approval covers one commit, and only the holds that existed when it was given.
 *   <li>A move is started or refused once. A refused move never runs later.
 * </ul>
 *
 * <h2>A race: a commit lands behind an approval</h2>
 *
 * <ol>
 *   <li>Commit A changes the owner's database port and replaces its BMC. It is held.
 *   <li>An admin approves. The new port has not been read yet, so the approval is stored, with A's
 *       id and the holds that it lifts, and the change waits for the trial.
 *   <li>Before the trial's reading arrives, commit B, which also drops a fence, is accepted.
 *   <li>The next decision sees that the approval names A and discards it. B is held with all of its
 *       reasons, so the admin's approval is never applied to a commit that the admin has not seen.
 * </ol>
 */
@NullMarked
package io.fenceline.core.planchange;

import org.jspecify.annotations.NullMarked;
