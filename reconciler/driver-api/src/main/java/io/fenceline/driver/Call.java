package io.fenceline.driver;

import org.jspecify.annotations.Nullable;

/**
 * The arguments of one call to a device.
 *
 * @param generation the fencing token: a device that can should refuse one lower than it has seen
 * @param upstream the owner's counterpart of this workload, when another site owns the plan; in a
 *     catch-up, the counterpart to catch up from
 * @param perimeter what to block, when the target is a shield
 */
public record Call(
    String plan,
    String site,
    String target,
    long generation,
    Deadline deadline,
    @Nullable Upstream upstream,
    @Nullable Perimeter perimeter) {}
