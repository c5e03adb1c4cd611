package io.fenceline.driver;

/**
 * A route that exists on the owner's own host, such as a floating address. Every site's node runs
 * it, always with its own site as the destination. {@link #readRoute} says THERE if this host has
 * the route. The route must outlast the node's process, and must not outlast a reboot.
 */
public interface SiteRoute extends RouteDevice {
  /** Takes the route off this host. It is DONE if the host does not have it. */
  Outcome withdraw(Call call);
}
