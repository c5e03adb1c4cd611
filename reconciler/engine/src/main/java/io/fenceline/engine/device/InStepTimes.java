package io.fenceline.engine.device;

import io.fenceline.driver.Readiness;
import io.fenceline.driver.Upstream;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.TargetRef;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.plan.Plan;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * When this node last saw each standby in step with its owner: compared with it, ready, and within
 * {@code max_lag_bytes}. The leader asks for it to bound the writes that a failover would lose. It
 * is in memory only, so after a restart that loss is unknown until the standby is seen in step
 * again.
 */
final class InStepTimes {
  private record InStep(String owner, Duration at) {}

  private final Map<TargetRef, InStep> lastInStep = new HashMap<>();

  /** Takes a readiness reading that began at a moment on this node's clock. */
  void record(Devices.Task task, Duration began, Readiness readiness, Plan plan) {
    Upstream owner = task.upstream();
    if (owner != null && StandbyReadiness.isInStep(readiness, plan)) {
      lastInStep.merge(
          TargetRef.of(task),
          new InStep(owner.site(), began),
          (one, other) -> one.at().compareTo(other.at()) > 0 ? one : other);
    }
  }

  /** The milliseconds since a standby was in step with the task's upstream; null if never. */
  @Nullable String millisSince(Devices.Task task, Duration now) {
    InStep last = lastInStep.get(TargetRef.of(task));
    Upstream owner = task.upstream();
    return last == null || owner == null || !last.owner().equals(owner.site())
        ? null
        : Long.toString(now.minus(last.at()).toMillis());
  }
}
