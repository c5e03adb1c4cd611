package io.fenceline.core.kernel;

import io.fenceline.driver.Outcome;
import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;

/** When a call that fell short is made again. */
public final class RetrySchedule {
  private RetrySchedule() {}

  /** At the plan's two rates: soon while the device is silent, slowly once it has answered. */
  public static boolean isDue(
      Draft draft, SiteEvidence site, Target target, Action action, Tick since) {
    return isDue(draft, site, target, action, since, draft.plan().fencing().backoff());
  }

  /** At the faster rate even after a failure, for calls on which an outage or a shield depends. */
  public static boolean isDueSoon(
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
    if (last == null || site.isUnderWay(target, action) || hasChangedSinceAttempt(known, action)) {
      return true;
    }
    return draft.timedOut(
        last.ended(),
        last.is(Outcome.Kind.NO_ANSWER) && !site.isDecommissioned()
            ? draft.plan().fencing().retry()
            : afterAnswer);
  }

  /** A device that has come back, or come undone, since the last attempt is not being retried. */
  static boolean hasChangedSinceAttempt(TargetState known, Action action) {
    Evidence evidence = known.evidence();
    return evidence != null
        && known.ended(action).isBefore(evidence.since())
        && evidence.reading().answered();
  }
}
