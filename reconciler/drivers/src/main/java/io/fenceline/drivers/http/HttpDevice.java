package io.fenceline.drivers.http;

import io.fenceline.driver.Call;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.ReadinessSource;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.driver.Standby;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.drivers.http.HttpActions.HttpActionReply;
import io.fenceline.drivers.support.DeviceErrors;
import java.util.Map;

/** A fence or a shield that is the operator's server. */
final class HttpDevice implements Fence, Standby, ReadinessSource {
  private final HttpActions actions;

  HttpDevice(Settings settings, Host host) {
    this.actions = new HttpActions(settings, host);
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(
        () -> actions.post("check", call, Map.of()).orThrow().reading());
  }

  @Override
  public Outcome fence(Call call) {
    return DeviceErrors.catchAsOutcome(() -> actions.change("fence", call, Map.of()).outcome());
  }

  @Override
  public Outcome unfence(Call call) {
    return DeviceErrors.catchAsOutcome(() -> actions.change("unfence", call, Map.of()).outcome());
  }

  @Override
  public Outcome standby(Call call, boolean discardDiverged) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          HttpActionReply reply =
              actions.change("standby", call, Map.of("discard_diverged", discardDiverged));
          return reply.wouldDiscard() ? Outcome.diverged(reply.summary()) : reply.outcome();
        });
  }

  @Override
  public StandbyRoute route(Call call) {
    return new StandbyRoute(
        StandbyRoute.Kind.UNKNOWN, "the device decides that when it gets the standby action");
  }

  @Override
  public Readiness readiness(Call call) {
    return DeviceErrors.catchAsReadiness(
        () -> {
          HttpActionReply reply = actions.post("ready", call, Map.of());
          return reply.isUnsupported()
              ? new Readiness(true, null, "the device has no ready action")
              : reply.orThrow().readiness();
        });
  }
}
