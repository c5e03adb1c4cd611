package io.fenceline.model.plan;

import io.fenceline.driver.Ability;
import io.fenceline.driver.RouteDevice;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Something that sends a plan's clients to its owner.
 *
 * @param target its device, with the role {@link Target.Role#ROUTE}. Its time-out is also how long
 *     a switchover waits for open transactions
 * @param node where it runs. If null, that is the leader, or every site's node for a driver with
 *     {@link Ability#ROUTE_AT_SITE}
 * @param holdLimit the longest that clients are kept waiting
 */
@RecordBuilder
public record ClientRoute(Target target, @Nullable NodeName node, Duration holdLimit)
    implements ClientRouteBuilder.With {
  public static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(5);

  /** By default a hold may last this long after the wait for open transactions. */
  private static final Duration TIME_FOR_SWITCHOVER = Duration.ofSeconds(25);

  public static Duration defaultHoldLimit(Duration timeout) {
    return timeout.plus(TIME_FOR_SWITCHOVER);
  }

  public TargetName name() {
    return target.name();
  }

  /** The driver's name as a plan spells it. */
  public String driver() {
    return nameInPlan(target.driver());
  }

  public static String nameInPlan(String routeDriver) {
    return routeDriver.substring(0, routeDriver.length() - RouteDevice.DRIVER_SUFFIX.length());
  }

  public boolean canHold() {
    return target.can(Ability.ROUTE_HOLD) && !runsAtEverySite();
  }

  public boolean runsAtEverySite() {
    return target.can(Ability.ROUTE_AT_SITE);
  }
}
