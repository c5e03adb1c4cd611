package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.plan.Level;
import io.fenceline.core.state.Exposure;
import io.fenceline.driver.FenceState;
import java.util.List;
import java.util.Optional;

/** Collects each debt, for ever, until a proof is durable. */
final class DebtRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.nonOwners()) {
      Exposure.Debt debt = site.exposure().debt();
      if (debt != null
          && site.state().preparing() == null
          && !draft.state().isDestination(site.name())) {
        Climb climb = Climb.of(site.site(), debt.since()).untilDurable(true);
        gentleLevel(site, debt)
            .map(level -> climb.within(List.of(level)))
            .orElse(climb)
            .run(draft, site);
      }
    }
  }

  /** The workload level, while the debt may be collected there alone. */
  private static Optional<Level> gentleLevel(SiteEvidence site, Exposure.Debt debt) {
    return site.site()
        .workloadLevel()
        .filter(
            level ->
                site.state().isReturningToStandby()
                    || (debt.sparesPower()
                        && level.targets().stream()
                            .allMatch(target -> site.of(target).reads(FenceState.FENCED))));
  }
}
