package io.fenceline.core.rules;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.site.OwnerRestart;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.Tick;

/** Has the other sites read when a gated owner is not running, as {@link OwnerRestart} needs. */
final class OwnerRestartRule implements Rule {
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
    draft.refresh(site, OwnerRestart.witnesses(site), since);
    // No routine check reads the probe of a site that does not own the plan.
    if (site.probeSaysPrimarySince(since)
        .filter(answer -> draft.hasRun(answer.recorded(), draft.plan().fencing().retry()))
        .isPresent()) {
      draft.want(site, requireNonNull(site.site().probe()), Action.CHECK);
    }
  }
}
