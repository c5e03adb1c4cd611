package io.fenceline.kernel;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Reading;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.Tick;
import java.util.Optional;

/**
 * Asks the probes of sites that do not own the plan whether their workload is a primary. A probe
 * needs neither the site's node nor its fences, so it is the last check against a second writer. A
 * grant and the restart of a rebooted owner both wait while one answers "primary".
 */
public final class RoleProbes {
  private RoleProbes() {}

  /** The site's probe, if it can tell a primary from a standby. */
  public static Optional<Target> of(SiteEvidence site) {
    return Optional.ofNullable(site.site().probe()).filter(probe -> probe.can(Ability.TELLS_ROLE));
  }

  /** That probe's last reading, if it began since a tick and says "primary". */
  public static Optional<Evidence> primaryAnswerSince(SiteEvidence site, Tick since) {
    return of(site)
        .map(probe -> site.of(probe).evidence())
        .filter(
            answer ->
                answer.reading().qualifier() == Reading.Qualifier.PRIMARY
                    && answer.began().isAtLeast(since));
  }

  /**
   * Asks the probe again once its answer is {@code retry_seconds} old. Only the owner's probe has a
   * routine check, so nothing else would notice that the other primary has stopped.
   */
  public static void askAgainAfterRetry(Draft draft, SiteEvidence site, Evidence answer) {
    if (draft.timedOut(answer.recorded(), draft.plan().fencing().retry())) {
      draft.want(site, of(site).orElseThrow(), Action.CHECK);
    }
  }
}
