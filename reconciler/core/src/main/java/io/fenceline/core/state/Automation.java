package io.fenceline.core.state;

import io.fenceline.core.command.Finding;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What governs automatic failover.
 *
 * @param cooldownSince the last failover, until its cooldown has run
 */
public record Automation(
    @Nullable Window pause, @Nullable Tick cooldownSince, @Nullable Detection detection) {
  public static final Automation IDLE = new Automation(null, null, null);

  /**
   * An owner that looks down, being probed.
   *
   * @param mark when the present probe, or the rest after a round, began
   * @param obstacles why the last round started no failover
   */
  public record Detection(Tick mark, int failedProbes, boolean resting, List<Finding> obstacles) {}

  public Automation withPause(@Nullable Window value) {
    return new Automation(value, cooldownSince, detection);
  }

  public Automation withCooldownSince(@Nullable Tick value) {
    return new Automation(pause, value, detection);
  }

  public Automation withDetection(@Nullable Detection value) {
    return new Automation(pause, cooldownSince, value);
  }
}
