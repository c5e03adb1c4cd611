package io.fenceline.drivers.support;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Call;
import io.fenceline.driver.HoldableRoute;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.RouteReading;
import io.fenceline.driver.RouteReading.Pointing;
import io.fenceline.driver.Settings;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A route whose actions are done by the operator's own program or service. */
public abstract class ActionRoute implements HoldableRoute {
  /** The abilities of such a route. It is asked to hold only if {@code with.hold} says so. */
  public static Ability[] abilities(Settings settings) {
    return settings.flag("hold").orElse(false)
        ? new Ability[] {Ability.ROUTE, Ability.ROUTE_PER_PLAN, Ability.ROUTE_HOLD}
        : new Ability[] {Ability.ROUTE, Ability.ROUTE_PER_PLAN};
  }

  /**
   * The answer to the action {@code check}, or empty if there is no such action.
   *
   * @param owner null when the device is only asked whether it answers
   */
  protected abstract Optional<ActionOutput> runCheck(Call call, @Nullable RouteDestination owner);

  protected abstract Outcome runChange(String action, Call call, RouteDestination owner);

  @Override
  public final Reading check(Call call) {
    return DeviceErrors.catchAsReading(() -> Reading.notFenced(read(call, null).detail()));
  }

  @Override
  public final RouteReading readRoute(Call call, RouteDestination destination) {
    return read(call, destination);
  }

  @Override
  public final Outcome point(Call call, RouteDestination destination) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          Outcome outcome = runChange("point", call, destination);
          if (outcome.kind() != Outcome.Kind.DONE) {
            return outcome;
          }
          RouteReading after = read(call, destination);
          return after.pointing() == Pointing.ELSEWHERE
              ? Outcome.failed("point succeeded, but " + after.detail())
              : outcome;
        });
  }

  @Override
  public final Outcome hold(Call call, RouteDestination owner) {
    return DeviceErrors.catchAsOutcome(() -> runChange("hold", call, owner));
  }

  @Override
  public final Outcome release(Call call, RouteDestination owner) {
    return DeviceErrors.catchAsOutcome(() -> runChange("release", call, owner));
  }

  private RouteReading read(Call call, @Nullable RouteDestination owner) {
    return runCheck(call, owner)
        .map(answer -> answer.routeReading(owner == null ? null : owner.site()))
        .orElse(new RouteReading(Pointing.UNCHECKED, null, "it has no check action"));
  }
}
