package io.fenceline.engine.port;

/**
 * The world of one node. It does not close any of them.
 *
 * @param siteLoop runs the mirror, the reports and the calls
 * @param leaderLoop runs the decisions, so that a busy leader delays none of those
 * @param leaseLoop answers leases, which so wait for neither
 */
public record Ports(
    Store store,
    Journal journal,
    Devices devices,
    PlanSource source,
    Scheduler siteLoop,
    Scheduler leaderLoop,
    Scheduler leaseLoop,
    NodeObserver observer) {}
