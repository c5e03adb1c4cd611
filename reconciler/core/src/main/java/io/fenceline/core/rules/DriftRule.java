package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.plan.Fencing;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.FenceState;

/** Notices a non-owner that is running unbidden, and fences it again if the plan says so. */
final class DriftRule implements Rule {
  @Override
  public void apply(Draft draft) {
    if (!draft.state().phase().isSettled()) {
      return;
    }
    for (SiteEvidence site : draft.nonOwners()) {
      if (site.owesFence()
          || site.state().preparing() != null
          || draft.state().isDestination(site.name())) {
        continue;
      }
      Tick since = site.exposure().driftSince();
      if (since == null && site.verdict().state() == FenceState.NOT_FENCED) {
        new Ledger(draft).markDrift(site.name(), true);
        draft.note(
            null,
            HistoryEntry.Event.DRIFT,
            site.name(),
            site.name() + " is not fenced, and does not own the plan",
            site.describe(site.site().provers()));
      } else if (since != null && draft.plan().fencing().onDrift() == Fencing.OnDrift.FENCE) {
        Climb.of(site.site(), since).run(draft, site);
      }
    }
  }
}
