package io.fenceline.engine.site;

import io.fenceline.core.evidence.Standing;
import io.fenceline.core.plan.Plan;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Upstream;
import io.fenceline.engine.port.Devices;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * When this node last saw each standby in step with its owner: ready, and within {@code
 * max_lag_bytes}. It is kept in memory only, so after a restart the loss is unknown until the owner
 * has answered again.
 */
final class InStepTimes {
  private record Seen(String owner, Duration at) {}

  private final Map<TargetQueue.Key, Seen> seen = new HashMap<>();

  /** Takes a readiness reading that began at a moment on this node's clock. */
  void read(Devices.Task task, Duration began, Readiness readiness, Plan plan) {
    Upstream owner = task.upstream();
    if (owner != null && Standing.isGood(readiness, plan)) {
      seen.merge(
          key(task),
          new Seen(owner.site(), began),
          (one, other) -> one.at().compareTo(other.at()) > 0 ? one : other);
    }
  }

  /** The milliseconds since a standby was in step with the task's upstream; null if never. */
  @Nullable String millisSince(Devices.Task task, Duration now) {
    Seen last = seen.get(key(task));
    Upstream owner = task.upstream();
    return last == null || owner == null || !last.owner().equals(owner.site())
        ? null
        : Long.toString(now.minus(last.at()).toMillis());
  }

  private static TargetQueue.Key key(Devices.Task task) {
    return new TargetQueue.Key(task.plan(), task.site(), task.target().name());
  }
}
