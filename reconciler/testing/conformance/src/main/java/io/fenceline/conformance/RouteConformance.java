package io.fenceline.conformance;

import io.fenceline.driver.RouteDestination;
import java.util.List;

/**
 * Tests a route's driver. The suite moves the route between the sites {@code dc1} and {@code dc2}.
 * A route that lives at a site runs at {@code dc1}, and is withdrawn instead of pointed away.
 */
public abstract class RouteConformance extends DriverConformance {
  protected RouteConformance() {}

  /** Whether the device sends clients to this site, read without the driver. */
  protected abstract boolean sendsClientsTo(String site) throws Exception;

  /** The endpoint of {@code dc1} or {@code dc2}. By default it is a documentation address. */
  protected RouteDestination destination(String site) {
    return site.equals("dc1")
        ? new RouteDestination(site, "192.0.2.1", 5432, List.of("dc2"))
        : new RouteDestination(site, "192.0.2.2", 5432, List.of("dc1"));
  }

  /** Whether clients are kept waiting. Required of a driver with the ability {@code ROUTE_HOLD}. */
  protected boolean isHeld() throws Exception {
    throw new AssertionError("the driver has the ability ROUTE_HOLD, so override isHeld()");
  }

  /**
   * Begins work at {@code dc1} that a hold must wait for, such as a transaction, and returns what
   * ends it. Required of a driver with the ability {@code ROUTE_HOLD}.
   */
  protected Repair beginWork() throws Exception {
    throw new AssertionError("the driver has the ability ROUTE_HOLD, so override beginWork()");
  }

  /** A route is no fence. */
  @Override
  protected final boolean isEngaged() {
    return false;
  }
}
