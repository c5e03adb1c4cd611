package io.fenceline.core.state;

import io.fenceline.core.command.Command;
import io.fenceline.core.plan.Sorted;
import io.fenceline.core.plan.TargetName;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What is known about one site of a plan.
 *
 * @param preparing the mark that someone is working on it
 * @param repointSince set while it has yet to be pointed at a new owner
 * @param decommission present if an admin has declared that it will never return
 */
public record SiteState(
    Exposure exposure,
    Map<TargetName, TargetState> targets,
    @Nullable Errand errand,
    @Nullable Window preparing,
    @Nullable Tick repointSince,
    @Nullable Decommission decommission) {
  public SiteState {
    targets = Sorted.copyOf(targets);
  }

  public static SiteState added(Tick now) {
    return new SiteState(
        new Exposure(true, now, null, null, null), Map.of(), null, null, null, null);
  }

  public TargetState target(TargetName target) {
    return targets.getOrDefault(target, TargetState.UNREAD);
  }

  public boolean isReturningToStandby() {
    return errand != null && errand.command() instanceof Command.ReturnToStandby;
  }

  public SiteState withTarget(TargetName target, TargetState changed) {
    Map<TargetName, TargetState> all = new TreeMap<>(targets);
    all.put(target, changed);
    return withTargets(all);
  }

  public SiteState withExposure(Exposure value) {
    return new SiteState(value, targets, errand, preparing, repointSince, decommission);
  }

  public SiteState withTargets(Map<TargetName, TargetState> value) {
    return new SiteState(exposure, value, errand, preparing, repointSince, decommission);
  }

  public SiteState withErrand(@Nullable Errand value) {
    return new SiteState(exposure, targets, value, preparing, repointSince, decommission);
  }

  public SiteState withPreparing(@Nullable Window value) {
    return new SiteState(exposure, targets, errand, value, repointSince, decommission);
  }

  public SiteState withRepointSince(@Nullable Tick value) {
    return new SiteState(exposure, targets, errand, preparing, value, decommission);
  }

  public SiteState withDecommission(@Nullable Decommission value) {
    return new SiteState(exposure, targets, errand, preparing, repointSince, value);
  }
}
