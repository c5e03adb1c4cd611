package io.fenceline.core.rules;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.plan.Fencing;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.FenceState;

/** Notices a non-owner that is running unbidden, and fences it again if the plan says so. */
final class DriftRule implements Rule {
  @Override
  public void apply(Draft draft) {
    Operation operation = draft.state().operation();
    boolean promoting = draft.state().phase() == Phase.PROMOTING && operation != null;
    if (!draft.state().phase().isSettled() && !promoting) {
      return;
    }
    // A failover has already set out to fence every other site. An adoption fences nobody.
    boolean fences =
        promoting
            ? requireNonNull(operation).kind() != Operation.Kind.ADOPTION
            : draft.plan().fencing().onDrift() == Fencing.OnDrift.FENCE;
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
      } else if (since != null && fences) {
        Climb.of(site.site(), since).run(draft, site);
      }
    }
  }
}
