package io.fenceline.core.standby;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Outcome;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.RetrySchedule;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;

/**
 * A former owner may have stopped before it had archived all of its log, and a standby archives
 * nothing. So once a workload has been told to follow another, this has it archive what is left,
 * and keeps trying until it has. No failover and no return to standby waits for it.
 */
public final class ArchiveRule implements Rule {
  @Override
  public void apply(Draft draft) {
    if (!draft.state().isEnforced()) {
      return;
    }
    for (SiteEvidence site : draft.allSites()) {
      for (Target workload : site.site().workloads(Ability.SWITCHOVER)) {
        if (!site.isDecommissioned() && isDue(draft, site, workload)) {
          draft.want(site, workload, Action.FINISH_ARCHIVING);
        }
      }
    }
  }

  private static boolean isDue(Draft draft, SiteEvidence site, Target workload) {
    TargetState known = site.of(workload);
    boolean newlyFollowing =
        known
            .attempt(Action.STANDBY)
            .filter(follow -> !follow.is(Outcome.Kind.IN_PROGRESS))
            .filter(follow -> known.attemptSince(Action.FINISH_ARCHIVING, follow.ended()).isEmpty())
            .isPresent();
    Attempt last = known.attempt(Action.FINISH_ARCHIVING).orElse(null);
    if (newlyFollowing || last == null || last.is(Outcome.Kind.DONE)) {
      return newlyFollowing;
    }
    return last.is(Outcome.Kind.IN_PROGRESS)
        || RetrySchedule.isDue(draft, site, workload, Action.FINISH_ARCHIVING, Tick.ZERO);
  }

  /** For the attention list: the site's workloads that may still hold log that is not archived. */
  public static List<Finding> unfinished(SiteEvidence site) {
    List<Finding> findings = new ArrayList<>();
    for (Target workload : site.site().workloads(Ability.SWITCHOVER)) {
      Attempt last = site.of(workload).attempt(Action.FINISH_ARCHIVING).orElse(null);
      if (last != null && !last.is(Outcome.Kind.DONE) && !site.isDecommissioned()) {
        findings.add(
            new Finding(
                Finding.Code.UNARCHIVED,
                site.name(),
                "the archive may have a gap until %s/%s has archived what it wrote as the owner: %s"
                    .formatted(site.name(), workload.name(), last.outcome().detail()),
                Remedy.manual(
                    last.is(Outcome.Kind.IN_PROGRESS)
                        ? "wait until it has"
                        : "fix that; Fenceline retries by itself")));
      }
    }
    return findings;
  }
}
