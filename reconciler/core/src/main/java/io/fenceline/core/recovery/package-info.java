/**
 * Brings a plan back after the store was wiped or restored to an earlier state.
 *
 * <h2>States</h2>
 *
 * <pre>
 *  any phase --(a node's journal is ahead of the store, or a backup is restored)--&gt; FROZEN
 *  FROZEN --(fenceline recover)--&gt; FENCING --&gt; PROMOTING --&gt; ACTIVE
 * </pre>
 *
 * <p>{@code BackupMerge} merges a backup into the store. {@code RecoveryAssessment} decides which
 * site may be named the owner. The recovery itself is an operation, whose steps are in {@code
 * FailoverSteps}.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A frozen plan has no owner, and the leader changes none of its devices.
 *   <li>A recovery gives a generation that is higher than any in the store, the backup or a
 *       journal.
 *   <li>A restore never removes a debt.
 * </ul>
 *
 * <h2>A race: a backup from before a failover</h2>
 *
 * <p>A backup says that dc1 owns the plan at generation 1. The plan then fails over to dc2, and
 * etcd is lost. If the restored state were believed, dc2 would be fenced as a second writer and its
 * writes lost. So the restore freezes the plan. {@code recover} reads every site, finds dc2 running
 * and dc1 fenced, and names dc2.
 */
@NullMarked
package io.fenceline.core.recovery;

import org.jspecify.annotations.NullMarked;
