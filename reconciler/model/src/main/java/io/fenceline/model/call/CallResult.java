package io.fenceline.model.call;

import io.fenceline.driver.CommitState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.driver.RouteReading;
import io.fenceline.driver.SwitchoverCheck;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.CommitReport;
import io.fenceline.model.state.DrillReport;
import io.fenceline.model.state.RouteReport;
import io.fenceline.model.state.Tick;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * The result of a device call.
 *
 * @param began the newest tick that the node had seen when the attempt started
 * @param readBegan the same for the reading, which is taken after a change
 * @param value a replication position, the way back to standby, or the milliseconds since a standby
 *     was last in step
 * @param overtaken true if the driver returned after the call had expired, so that it may have
 *     changed the device late
 * @param commitState a driver's answer to {@link Action#READ_COMMITS}. It is never stored
 * @param commitReport what the node concludes from those answers
 * @param routeReading a driver's answer to {@link Action#READ_ROUTE}. It is never stored
 */
@RecordBuilder
public record CallResult(
    Tick began,
    Tick readBegan,
    @Nullable Outcome outcome,
    @Nullable Reading reading,
    @Nullable Readiness readiness,
    @Nullable String value,
    boolean overtaken,
    @Nullable SwitchoverCheck switchover,
    @Nullable CommitState commitState,
    @Nullable CommitReport commitReport,
    @Nullable RouteReading routeReading,
    @Nullable RouteReport routeReport,
    @Nullable DrillReport drillReport)
    implements CallResultBuilder.With {
  public static CallResult of(Tick began, Reading reading) {
    return notMade(began).withReading(reading);
  }

  public static CallResult of(Tick began, Readiness readiness) {
    return notMade(began).withReadiness(readiness);
  }

  public static CallResult of(Tick began, Outcome outcome, @Nullable String value) {
    return notMade(began).withOutcome(outcome).withValue(value);
  }

  public static CallResult of(Tick began, SwitchoverCheck check) {
    return of(began, Outcome.done(""), null).withSwitchover(check);
  }

  public static CallResult of(Tick began, CommitState commits) {
    return of(began, Outcome.done(""), null).withCommitState(commits);
  }

  public static CallResult of(Tick began, CommitReport report) {
    return notMade(began).withCommitReport(report);
  }

  /** No attempt at all; the call is issued again if it is still wanted. */
  public static CallResult notMade(Tick now) {
    return new CallResult(
        now, now, null, null, null, null, false, null, null, null, null, null, null);
  }

  public static CallResult overtakenAt(Tick now) {
    return notMade(now).withOvertaken(true);
  }

  /** The result of a call whose device, or whose executor, said nothing. */
  public static CallResult noAnswer(Action action, Tick began, String detail) {
    return switch (action) {
      case CHECK -> of(began, Reading.noAnswer(detail));
      case READINESS -> of(began, Readiness.notReady(detail));

      case SEAL_EMPTY, FENCE, UNFENCE, START_STANDBY, STANDBY, RESTART ->
          of(began, Outcome.noAnswer(detail), null).withReadBack(began, Reading.noAnswer(detail));
      default -> of(began, Outcome.noAnswer(detail), null);
    };
  }

  /** The result of a call that was answered with an error. */
  public static CallResult error(Action action, Tick began, String detail) {
    return switch (action) {
      case CHECK -> of(began, Reading.unknown(detail));
      case READINESS -> of(began, Readiness.notReady(detail));
      default -> of(began, Outcome.failed(detail), null);
    };
  }

  public CallResult withReadBack(Tick at, @Nullable Reading found) {
    return with().readBegan(at).reading(found).build();
  }

  /** Whether neither a change nor its read-back got any answer. */
  public boolean wentUnanswered() {
    return outcome != null
        && outcome.kind() == Outcome.Kind.NO_ANSWER
        && (reading == null || !reading.answered());
  }

  /** The same result for another plan on a shared device. Each plan has its own ticks. */
  public CallResult begunAt(Tick tick) {
    return with().began(tick).readBegan(tick).build();
  }
}
