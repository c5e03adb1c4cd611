package io.fenceline.model.state;

import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What governs automatic failover and self-fencing.
 *
 * @param cooldownSince the last failover, until its cooldown has run
 * @param standDown set while a change from Git waits for self-fencing to be disarmed
 * @param noted the last record of self-fencing that went into the history
 */
@RecordBuilder
public record AutomationState(
    @Nullable TimedMark pause,
    @Nullable Tick cooldownSince,
    @Nullable Detection detection,
    @Nullable Tick standDown,
    @Nullable ArmingRecord noted)
    implements AutomationStateBuilder.With {
  public static final AutomationState IDLE = new AutomationState(null, null, null, null, null);

  /**
   * An owner that looks down, being probed.
   *
   * @param mark when the present probe, or the rest after a round, began
   * @param resting between rounds; or, after a failed probe, until the detection time has run
   * @param obstacles why the last round started no failover
   * @param poisedFor where it would have gone, but for other plans on the owner's shared device
   */
  public record Detection(
      Tick mark,
      int failedProbes,
      boolean resting,
      List<Finding> obstacles,
      @Nullable SiteName poisedFor) {
    public Detection(Tick mark, int failedProbes, boolean resting, List<Finding> obstacles) {
      this(mark, failedProbes, resting, obstacles, null);
    }

    /** The next probe of a round, which keeps what the last round found. */
    public Detection nextProbe(Tick now, int failed) {
      return new Detection(now, failed, false, obstacles, poisedFor);
    }
  }

  /** When self-fencing was last told to disarm; empty while nothing asks that. */
  public Optional<Tick> disarmSince() {
    return Stream.concat(
            Stream.ofNullable(pause).map(TimedMark::start), Stream.ofNullable(standDown))
        .reduce(Tick::max);
  }
}
