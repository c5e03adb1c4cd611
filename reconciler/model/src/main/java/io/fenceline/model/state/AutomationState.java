package io.fenceline.model.state;

import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state of automatic failover and self-fencing.
 *
 * @param pause set by {@code fenceline pause}
 * @param cooldownSince when the last failover happened; null once its cooldown has passed
 * @param detection set while the owner looks down
 * @param disarmRequested set while a change from Git waits for self-fencing to be disarmed
 * @param armingInHistory the last arming record that was written into the history
 */
@RecordBuilder
public record AutomationState(
    @Nullable TimedMark pause,
    @Nullable Tick cooldownSince,
    @Nullable Detection detection,
    @Nullable Tick disarmRequested,
    @Nullable ArmingRecord armingInHistory)
    implements AutomationStateBuilder.With {
  public static final AutomationState IDLE = new AutomationState(null, null, null, null, null);

  /**
   * The leader's progress in confirming that the owner is down. It probes the owner in rounds.
   *
   * @param mark when the present probe began, or the wait after a round
   * @param resting true between rounds, and after a failed probe until {@code detect_seconds} has
   *     passed
   * @param obstacles why the last round started no failover
   * @param preventedDestination the site that the plan would have failed over to, if other plans on
   *     the owner's shared power device had not prevented it
   */
  public record Detection(
      Tick mark,
      int failedProbes,
      boolean resting,
      List<Finding> obstacles,
      @Nullable SiteName preventedDestination) {
    public Detection(Tick mark, int failedProbes, boolean resting, List<Finding> obstacles) {
      this(mark, failedProbes, resting, obstacles, null);
    }

    /** The next probe of a round, which keeps what the last round found. */
    public Detection nextProbe(Tick now, int failed) {
      return new Detection(now, failed, false, obstacles, preventedDestination);
    }
  }

  /** When self-fencing was last told to disarm; empty while nothing asks that. */
  public Optional<Tick> disarmSince() {
    return Stream.concat(
            Stream.ofNullable(pause).map(TimedMark::start), Stream.ofNullable(disarmRequested))
        .reduce(Tick::max);
  }
}
