package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.plan.Fencing;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Attempt;
import io.fenceline.core.state.Evidence;
import io.fenceline.core.state.TargetState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Outcome;
import java.time.Duration;

/** When a call that fell short is made again. */
final class Retry {
  private Retry() {}

  /** At the plan's two rates: soon while the device is silent, slowly once it has answered. */
  static boolean isDue(Draft draft, SiteEvidence site, Target target, Action action, Tick since) {
    return isDue(draft, site, target, action, since, draft.plan().fencing().backoff());
  }

  /** At the faster rate even after a failure, for calls on which an outage or a shield depends. */
  static boolean isDueSoon(
      Draft draft, SiteEvidence site, Target target, Action action, Tick since) {
    Fencing rates = draft.plan().fencing();
    return isDue(
        draft,
        site,
        target,
        action,
        since,
        site.mayBeLockedOut(target) ? rates.backoff() : rates.retry());
  }

  private static boolean isDue(
      Draft draft,
      SiteEvidence site,
      Target target,
      Action action,
      Tick since,
      Duration afterAnswer) {
    TargetState known = site.of(target);
    Attempt last = known.attemptSince(action, since).orElse(null);
    if (last == null || site.isUnderWay(target, action) || isNewCase(known, action)) {
      return true;
    }
    return draft.hasRun(
        last.ended(),
        last.is(Outcome.Kind.NO_ANSWER) && !site.isDecommissioned()
            ? draft.plan().fencing().retry()
            : afterAnswer);
  }

  /** A device that has come back, or come undone, since the last attempt is not being retried. */
  static boolean isNewCase(TargetState known, Action action) {
    Evidence evidence = known.evidence();
    return evidence != null
        && known.ended(action).isBefore(evidence.since())
        && evidence.reading().answered();
  }
}
