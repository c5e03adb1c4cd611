package io.fenceline.driver;

import org.jspecify.annotations.Nullable;

/**
 * The arguments of one call to a device.
 *
 * @param generation the fencing token: a device that can should refuse one lower than it has seen
 * @param upstream the owner's counterpart of this workload, when another site owns the plan; in a
 *     catch-up, the counterpart to catch up from
 * @param perimeter what to block, when the target is a shield
 * @param group the other copies, when the target is a workload with {@link Ability#REPLICATION}
 */
public record Call(
    String plan,
    String site,
    String target,
    long generation,
    Deadline deadline,
    @Nullable Upstream upstream,
    @Nullable Perimeter perimeter,
    @Nullable ReplicationGroup group) {
  /** A call to a device that is in no {@link ReplicationGroup}. */
  public Call(
      String plan,
      String site,
      String target,
      long generation,
      Deadline deadline,
      @Nullable Upstream upstream,
      @Nullable Perimeter perimeter) {
    this(plan, site, target, generation, deadline, upstream, perimeter, null);
  }

  public Call withDeadline(Deadline other) {
    return new Call(plan, site, target, generation, other, upstream, perimeter, group);
  }
}
