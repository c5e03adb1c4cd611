package io.fenceline.driver;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The site that a route is to send clients to.
 *
 * @param host where clients reach the site. It is null if the plan does not say, which a driver
 *     with {@link Ability#ROUTE_NEEDS_ENDPOINT} never sees
 * @param otherSites the plan's other sites, none of which may get clients
 */
public record RouteDestination(
    String site, @Nullable String host, int port, List<String> otherSites) {
  public RouteDestination {
    otherSites = List.copyOf(otherSites);
  }
}
