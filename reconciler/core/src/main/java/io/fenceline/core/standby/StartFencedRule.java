package io.fenceline.core.standby;

import io.fenceline.driver.Reading;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.RetrySchedule;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;

/**
 * Starts as a standby each workload that a fence has stopped, whatever the fence was for. It waits
 * until no operation is under way, so a start that is slow or fails never holds up a promotion. A
 * standby that someone else stopped is left alone.
 *
 * <p>A fenced owner stays stopped until the plan moves. It can then still go on as the primary that
 * it was, and the status reports the plan as STOPPED meanwhile.
 */
public final class StartFencedRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.nonOwners()) {
      for (Target workload : site.site().workloads()) {
        if (isToBeStarted(draft, site, workload)
            && RetrySchedule.isDue(
                draft,
                site,
                workload,
                Action.START_STANDBY,
                site.of(workload).ended(Action.FENCE))) {
          draft.want(site, workload, Action.START_STANDBY);
        }
      }
    }
  }

  /** Whether this rule starts the workload, now or after its back-off. */
  public static boolean isToBeStarted(PlanContext context, SiteEvidence site, Target workload) {
    return site.of(workload).reading().qualifier() == Reading.Qualifier.STOPPED_BY_FENCE
        && context.state().phase().isSettled()
        && context.state().isEnforced()
        && context.state().operation() == null
        && site.state().task() == null
        && site.state().preparing() == null
        && !site.isDecommissioned()
        && !site.readsOff()
        && site.verdict().isFenced();
  }
}
