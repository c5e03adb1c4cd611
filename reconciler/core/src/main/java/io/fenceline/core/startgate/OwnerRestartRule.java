package io.fenceline.core.startgate;

import io.fenceline.kernel.Draft;
import io.fenceline.kernel.RoleProbes;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.Tick;

/** While a gated owner is not running, requests the readings that {@link OwnerRestart} needs. */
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
    draft.awaitReadings(site, OwnerRestart.roleTargets(site), since);
    RoleProbes.primaryAnswerSince(site, since)
        .ifPresent(answer -> RoleProbes.askAgainAfterRetry(draft, site, answer));
  }
}
