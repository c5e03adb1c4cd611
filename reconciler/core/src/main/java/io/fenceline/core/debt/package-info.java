/**
 * What happens to sites that are not the owner and are not known to be harmless.
 *
 * <h2>States of a non-owner</h2>
 *
 * <pre>
 *  old owner --(durably fenced before the grant)--------------------&gt; fenced
 *  old owner --(attested, self-fence waited out, or transient fence)-&gt; in debt
 *  in debt ----(durably fenced: DebtRule)---------------------------&gt; fenced
 *  in debt ----(an admin decommissions it: DecommissionRule)--------&gt; in debt, with no alarm
 *  fenced -----(found running)--------------------------------------&gt; drift
 *  drift ------(fenced again, by hand or by DriftRule)--------------&gt; fenced
 * </pre>
 *
 * <p>A site that was fenced by power alone is still a primary on disk. {@code InterruptedFenceRule}
 * fences its workload when the host comes back. {@code PendingPowerOnRule} keeps "off" from
 * counting as proof while a power-on may still take effect.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A debt ends only by durable proof, or by that site's promotion. No command waives it.
 *   <li>A site in debt is never forgotten, even if Git drops it.
 * </ul>
 *
 * <h2>A race: a promotion by hand during an outage</h2>
 *
 * <p>dc1 owns the plan and goes down while etcd is down too. An operator promotes dc2 by hand, and
 * clients write there. Then dc1 and etcd come back, and dc2 looks like a second writer. Demoting it
 * would discard the newer data. {@code DriftRule} demotes a site only if it has read as fenced
 * since the owner last started and since the last outage of the store. dc2 has not, so the rule
 * only alerts.
 */
@NullMarked
package io.fenceline.core.debt;

import org.jspecify.annotations.NullMarked;
