package io.fenceline.core.standby;

import io.fenceline.core.shield.ZoneDebtors;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.RetrySchedule;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.Tick;

/**
 * After a change of owner, points each standby that the failover has marked at the new owner. A
 * standby that has diverged is not tried again, because only an operator may discard its data.
 */
public final class FollowOwnerRule implements Rule {
  @Override
  public void apply(Draft draft) {
    if (draft.state().phase() != Phase.ACTIVE || draft.state().operation() != null) {
      return;
    }
    for (SiteEvidence site : draft.nonOwners()) {
      Tick since = site.state().repointSince();
      if (since != null
          && !site.mayBeActive()
          && site.state().task() == null
          && !ZoneDebtors.isStillRefused(draft, site)
          && follow(draft, site, since)) {
        draft.updateSite(site.name(), state -> state.withRepointSince(null));
      }
    }
  }

  private static boolean follow(Draft draft, SiteEvidence site, Tick since) {
    boolean finished = true;
    for (Target workload : site.site().workloads(Ability.STANDBY)) {
      if (site.of(workload)
          .attemptSince(Action.STANDBY, since)
          .filter(
              attempt ->
                  !attempt.is(Outcome.Kind.FAILED)
                      && !attempt.is(Outcome.Kind.NO_ANSWER)
                      && !attempt.is(Outcome.Kind.IN_PROGRESS))
          .isEmpty()) {
        finished = false;
        if (site.of(workload).reads(FenceState.FENCED)
            // The call would start it, which is for StartFencedRule or an operator to do.
            && !site.of(workload).reading().isStoppedStandby()
            && RetrySchedule.isDue(draft, site, workload, Action.STANDBY, since)) {
          draft.want(site, workload, Action.STANDBY);
        }
      }
    }
    return finished;
  }
}
