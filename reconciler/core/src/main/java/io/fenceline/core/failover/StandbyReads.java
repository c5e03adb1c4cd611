package io.fenceline.core.failover;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.LastWriter;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.driver.Ability;
import io.fenceline.model.call.Want;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** Asks the standbys what they hold, before an unplanned failover is judged. */
public final class StandbyReads {
  /** A standby that takes longer counts as silent, so that it cannot prolong the outage. */
  private static final Duration PROGRESS_TIMEOUT = Duration.ofSeconds(2);

  private StandbyReads() {}

  /** Asks when a site was last in step with the last writer. True once it has said, or cannot. */
  public static boolean lastInStep(Draft draft, SiteEvidence site, Tick since) {
    SiteName writer = LastWriter.of(draft).filter(name -> !name.equals(site.name())).orElse(null);
    boolean complete = true;
    for (Target workload : LossLimit.workloadsAtRisk(draft, site)) {
      boolean answered =
          LossLimit.lastInStepAnswer(draft, site, workload)
              .filter(answer -> answer.began().isAtLeast(since))
              .isPresent();
      if (writer != null && !answered && site.canReach(workload, Action.LAST_IN_STEP)) {
        draft.want(Want.of(site.site(), workload, Action.LAST_IN_STEP).withSource(writer));
        complete = false;
      }
    }
    return complete;
  }

  /**
   * Asks every standby how much of the history it holds, if there is more than one. True once each
   * has answered, or is silent.
   */
  public static boolean progress(Draft draft, Tick since) {
    List<SiteEvidence> standbys = draft.othersThan(LastWriter.of(draft).orElse(null));
    if (standbys.size() < 2) {
      return true;
    }
    boolean complete = true;
    for (SiteEvidence site : standbys) {
      for (Target workload : site.site().workloads(Ability.REPLICATION)) {
        if (new OtherStandbys.Standby(site, workload).isReachable()
            && site.of(workload).attemptSince(Action.PROGRESS, since).isEmpty()) {
          draft.want(
              Want.of(site.site(), workload, Action.PROGRESS)
                  .withTimeout(Collections.min(List.of(PROGRESS_TIMEOUT, workload.timeout()))));
          complete = false;
        }
      }
    }
    return complete;
  }
}
