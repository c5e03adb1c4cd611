package io.fenceline.engine.port;

/**
 * Everything outside a node that it uses. The node closes none of these.
 *
 * @param siteLoop runs the mirror, the heartbeats and the device calls
 * @param leaderLoop runs the decisions, so that a busy leader does not delay the site loop
 * @param leaseLoop answers lease requests, so that they wait for neither of the other loops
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
