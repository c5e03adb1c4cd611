package io.fenceline.kernel;

import io.fenceline.driver.Outcome;
import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;

/** Decides when a device call that did not succeed is made again. */
public final class RetrySchedule {
  /** Limits the writes to the store, however quickly a driver reports its progress. */
  private static final Duration PAUSE_BETWEEN_STEPS = Duration.ofSeconds(1);

  private RetrySchedule() {}

  /**
   * Whether to call now. The wait is {@code retry_seconds} after no answer, and the longer {@code
   * backoff_seconds} after the device answered with a failure.
   */
  public static boolean isDue(
      PlanContext context, SiteEvidence site, Target target, Action action, Tick since) {
    return isDue(context, site, target, action, since, context.plan().fencing().backoff());
  }

  /**
   * Like {@link #isDue}, but with the shorter wait after a failure too. It is for calls that end an
   * outage or raise a shield. A BMC that may lock its account still gets the longer wait.
   */
  public static boolean isDueSoon(
      PlanContext context, SiteEvidence site, Target target, Action action, Tick since) {
    Fencing rates = context.plan().fencing();
    return isDue(
        context,
        site,
        target,
        action,
        since,
        site.mayBeLockedOut(target) ? rates.backoff() : rates.retry());
  }

  private static boolean isDue(
      PlanContext context,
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
    if (last.is(Outcome.Kind.IN_PROGRESS)) {
      return context.timedOut(last.ended(), PAUSE_BETWEEN_STEPS);
    }
    return context.timedOut(
        last.ended(),
        last.is(Outcome.Kind.NO_ANSWER) && !site.isDecommissioned()
            ? context.plan().fencing().retry()
            : afterAnswer);
  }

  /**
   * Whether the device's state has changed since the last attempt, for example because it came back
   * online. The next call is then a new attempt and does not wait.
   */
  static boolean hasChangedSinceAttempt(TargetState known, Action action) {
    Evidence evidence = known.evidence();
    return evidence != null
        && known.ended(action).isBefore(evidence.since())
        && evidence.reading().answered();
  }
}
