package io.fenceline.driver;

/**
 * Sends clients to the plan's owner. It is never a fence, and no failover waits for it.
 *
 * <p>The driver of a route with {@code driver: NAME} is named {@code NAME-route}, so one product
 * can have a fence and a route with different settings. {@link #check} only says whether the device
 * answers, as NOT_FENCED. A node makes one call of a route at a time. After a change of leader, a
 * late call of another node may still arrive, with a lower {@link Call#generation}.
 */
public interface RouteDevice extends Device {
  /** What a route's driver has at the end of its name. */
  String DRIVER_SUFFIX = "-route";

  /**
   * Reads the route, and changes nothing.
   *
   * @throws DeviceException if it cannot be read
   */
  RouteReading readRoute(Call call, RouteDestination destination);

  /**
   * Sends new clients to the destination, and is DONE once that is read back. If the route points
   * there already, it ends no session. It leaves a hold in place.
   */
  Outcome point(Call call, RouteDestination destination);
}
