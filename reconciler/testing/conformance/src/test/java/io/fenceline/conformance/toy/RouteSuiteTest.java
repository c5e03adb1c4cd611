package io.fenceline.conformance.toy;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.conformance.RouteConformance;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Call;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Driver;
import io.fenceline.driver.HoldableRoute;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.RouteReading;
import io.fenceline.driver.RouteReading.Pointing;
import io.fenceline.driver.Settings;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The suite passes a sound route, and each of its checks of routes can fail. */
class RouteSuiteTest {
  /** A mistake, how the name of the check that catches it starts, and what that check says. */
  enum RouteFlaw {
    NONE("", ""),
    NO_SUFFIX("describe", "the name of a route's driver"),
    REPEAT_DISRUPTS("a route pointed twice", "disruptions after a second move"),
    ALWAYS_THERE("a route pointed twice", "readRoute for dc1"),
    SECOND_RELEASE_FAILS("a hold lasts", "a release with no hold"),
    CLOSE_RELEASES("a hold lasts", "close()"),
    POINT_RELEASES("a hold lasts", "leaves a hold in place"),
    IGNORES_WORK("a hold waits", "a hold while work goes on"),
    NO_READ_BACK("a false success", "acknowledged and did not make"),
    SECRET_IN_DETAIL("an echoed", "show the secret"),
    SILENCE_IS_DONE("a dead", "Outcome.noAnswer");

    final String check;
    final String complaint;

    RouteFlaw(String check, String complaint) {
      this.check = check;
      this.complaint = complaint;
    }
  }

  @TestFactory
  Stream<DynamicTest> aSoundRoutePasses() {
    return new ToyRoute(RouteFlaw.NONE).conforms();
  }

  @ParameterizedTest
  @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
  void aFlawIsCaught(RouteFlaw flaw) {
    DynamicTest check =
        new ToyRoute(flaw)
            .conforms()
            .filter(each -> each.getDisplayName().startsWith(flaw.check))
            .findFirst()
            .orElseThrow();
    assertThatThrownBy(check.getExecutable()::execute)
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(flaw.complaint);
  }

  /** A route in memory, which is its own driver and device. */
  private static final class ToyRoute extends RouteConformance implements Driver, HoldableRoute {
    private static final String TOKEN = "t0ken-of-the-route";

    private final RouteFlaw flaw;
    private String site = "";
    private boolean held;
    private boolean working;
    private long moves;
    private @Nullable Fault fault;

    ToyRoute(RouteFlaw flaw) {
      this.flaw = flaw;
    }

    @Override
    public String name() {
      return flaw == RouteFlaw.NO_SUFFIX ? "toy" : "toy-route";
    }

    @Override
    public String schema() {
      return "{\"additionalProperties\": false}";
    }

    @Override
    public Description describe(Settings settings) {
      return Description.builder(Layer.NETWORK, Place.LEADER, "toy")
          .abilities(Ability.ROUTE, Ability.ROUTE_HOLD)
          .build();
    }

    @Override
    public Device open(Settings settings, Host host) {
      return this;
    }

    @Override
    public Reading check(Call call) {
      return isSilent() ? Reading.noAnswer("silent") : Reading.notFenced("it answers");
    }

    @Override
    public RouteReading readRoute(Call call, RouteDestination destination) {
      if (isSilent()) {
        throw new DeviceException("silent");
      }
      boolean there = site.equals(destination.site()) || flaw == RouteFlaw.ALWAYS_THERE;
      return new RouteReading(there ? Pointing.THERE : Pointing.ELSEWHERE, held, site);
    }

    @Override
    public Outcome point(Call call, RouteDestination destination) {
      return change(
          () -> {
            if (fault != Fault.LYING
                && (!site.equals(destination.site()) || flaw == RouteFlaw.REPEAT_DISRUPTS)) {
              site = destination.site();
              moves++;
            }
            held &= flaw != RouteFlaw.POINT_RELEASES;
            return site.equals(destination.site()) || flaw == RouteFlaw.NO_READ_BACK;
          });
    }

    @Override
    public Outcome hold(Call call, RouteDestination owner) {
      return change(
          () -> {
            held = true;
            return !working || flaw == RouteFlaw.IGNORES_WORK;
          });
    }

    @Override
    public Outcome release(Call call, RouteDestination owner) {
      return change(
          () -> {
            boolean done = held || flaw != RouteFlaw.SECOND_RELEASE_FAILS;
            held = false;
            return done;
          });
    }

    @Override
    public void close() {
      held &= flaw != RouteFlaw.CLOSE_RELEASES;
    }

    private Outcome change(BooleanSupplier work) {
      if (isSilent()) {
        return flaw == RouteFlaw.SILENCE_IS_DONE ? Outcome.done("") : Outcome.noAnswer("silent");
      } else if (fault == Fault.ECHOING) {
        return Outcome.failed(flaw == RouteFlaw.SECRET_IN_DETAIL ? TOKEN : "***");
      }
      return work.getAsBoolean() ? Outcome.done("") : Outcome.failed("not done");
    }

    private boolean isSilent() {
      return fault == Fault.DEAD || fault == Fault.HUNG;
    }

    @Override
    protected Driver driver() {
      return this;
    }

    @Override
    protected Map<String, Object> settings() {
      return Map.of();
    }

    @Override
    protected Map<String, String> secrets() {
      return Map.of("token", TOKEN);
    }

    @Override
    protected boolean sendsClientsTo(String asked) {
      return site.equals(asked);
    }

    @Override
    protected boolean isHeld() {
      return held;
    }

    @Override
    protected Repair beginWork() {
      working = true;
      return () -> working = false;
    }

    @Override
    protected long disruptions() {
      return moves;
    }

    @Override
    protected Repair cause(Fault wanted) {
      fault = wanted;
      return () -> fault = null;
    }

    @Override
    protected int openConnections() {
      return 0;
    }
  }
}
