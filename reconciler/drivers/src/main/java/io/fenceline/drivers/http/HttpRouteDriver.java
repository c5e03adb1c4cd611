package io.fenceline.drivers.http;

import io.fenceline.driver.Call;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.http.HttpActions.HttpActionReply;
import io.fenceline.drivers.http.HttpActions.HttpEndpoint;
import io.fenceline.drivers.support.ActionOutput;
import io.fenceline.drivers.support.ActionRoute;
import io.fenceline.drivers.support.BuiltInDriver;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A route, or a hook around each move, that posts each action to {@code URL/ACTION}. */
public final class HttpRouteDriver extends BuiltInDriver {
  public HttpRouteDriver() {
    super(
        "http-route",
        kind(SettingKind.TIMING, "connect_seconds"),
        kind(SettingKind.NOT_A_DESTINATION, "args", "allow_http", "hold"),
        kind(SettingKind.CERTIFICATE_AUTHORITY, "ca"));
  }

  @Override
  public Description describe(Settings settings) {
    Place place = HttpEndpoint.of(settings).isLoopback() ? Place.SITE : Place.LEADER;
    return HttpActions.describe(settings, place).abilities(ActionRoute.abilities(settings)).build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new HttpRoute(new HttpActions(settings, host));
  }

  private static final class HttpRoute extends ActionRoute {
    private final HttpActions actions;

    HttpRoute(HttpActions actions) {
      this.actions = actions;
    }

    @Override
    protected Optional<ActionOutput> runCheck(Call call, @Nullable RouteDestination owner) {
      HttpActionReply reply = actions.post("check", call, fields(owner));
      return reply.isUnsupported() ? Optional.empty() : Optional.of(reply.orThrow());
    }

    @Override
    protected Outcome runChange(String action, Call call, RouteDestination owner) {
      return actions.change(action, call, fields(owner)).outcome();
    }

    private static Map<String, Object> fields(@Nullable RouteDestination owner) {
      Map<String, Object> fields = new HashMap<>();
      if (owner != null) {
        fields.put("owner", owner.site());
        fields.put("other_sites", owner.otherSites());
        if (owner.host() != null) {
          fields.put("owner_host", owner.host());
          fields.put("owner_port", owner.port());
        }
      }
      return fields;
    }
  }
}
