package io.fenceline.core.startgate;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.Rule;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.Tick;

/** Has the other sites read when a gated owner is not running, as {@link OwnerRestart} needs. */
public final class OwnerRestartRule implements Rule {
  @Override
  public void apply(Draft draft) {
    if (draft.state().phase() == Phase.ACTIVE && draft.state().operation() == null) {
      draft
          .owner()
          .flatMap(OwnerRestart::stoppedAt)
          .ifPresent(since -> draft.nonOwners().forEach(site -> read(draft, site, since)));
    }
  }

  private static void read(Draft draft, SiteEvidence site, Tick since) {
    draft.awaitReadings(site, OwnerRestart.witnesses(site), since);
    // No routine check reads the probe of a site that does not own the plan.
    if (site.probeSaysPrimarySince(since)
        .filter(answer -> draft.timedOut(answer.recorded(), draft.plan().fencing().retry()))
        .isPresent()) {
      draft.want(site, requireNonNull(site.site().probe()), Action.CHECK);
    }
  }
}
