package io.fenceline.core.debt;

import io.fenceline.driver.FenceState;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.FenceEscalation;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.Level;
import io.fenceline.model.state.Exposure;
import java.util.List;
import java.util.Optional;

/**
 * Keeps trying to fence every site that owes a fence, with no time limit, until the fence is proven
 * and durable.
 */
public final class DebtRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.nonOwners()) {
      Exposure.Debt debt = site.exposure().debt();
      if (debt != null
          && site.state().preparing() == null
          && !draft.state().isDestination(site.name())) {
        FenceEscalation escalation =
            FenceEscalation.of(site.site(), debt.since()).untilDurable(true);
        levelThatKeepsPowerOn(site, debt)
            .map(level -> escalation.within(List.of(level)))
            .orElse(escalation)
            .run(draft, site);
      }
    }
  }

  /**
   * The workload level, if this debt must not cut the power: the site is being returned to standby,
   * or it was the owner in a planned failover and its workload is still fenced.
   */
  private static Optional<Level> levelThatKeepsPowerOn(SiteEvidence site, Exposure.Debt debt) {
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
