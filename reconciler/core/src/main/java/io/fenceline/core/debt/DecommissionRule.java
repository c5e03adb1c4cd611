package io.fenceline.core.debt;

import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.state.DecommissionRecord;
import io.fenceline.model.state.HistoryEntry;

/** Keeps a decommissioned site in debt, until it is durably fenced or its workload answers. */
public final class DecommissionRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.nonOwners()) {
      DecommissionRecord decommission = site.state().decommission();
      if (decommission == null) {
        continue;
      }
      if (site.workloadSeenActiveSince(decommission.made())) {
        end(draft, site, "its workload has answered");
      } else if (!site.mayBeActive()) {
        end(draft, site, "it is durably fenced");
      } else if (!site.owesFence() && draft.state().phase().isSettled()) {
        new Ledger(draft).recordDecommissionedDebt(site.name());
      }
    }
  }

  private static void end(Draft draft, SiteEvidence site, String cause) {
    draft.updateSite(site.name(), state -> state.withDecommission(null));
    draft.note(
        null,
        HistoryEntry.Event.MARK_ENDED,
        site.name(),
        site.name() + " no longer counts as decommissioned: " + cause,
        site.describe(site.site().requiredFences()));
  }
}
