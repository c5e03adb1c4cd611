package io.fenceline.drivers.redfish;

import io.fenceline.driver.Call;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Attempts;
import java.util.function.LongSupplier;

/** One system behind a BMC. */
final class RedfishDevice implements Fence {
  private final Settings settings;
  private final BmcClient bmc;

  RedfishDevice(Settings settings, Host host, LongSupplier nanoTime) {
    this.settings = settings;
    this.bmc = new BmcClient(settings, host, nanoTime);
  }

  @Override
  public Reading check(Call call) {
    return Attempts.reading(
        () -> {
          ComputerSystem system = ComputerSystem.find(bmc, settings, call.deadline());
          return switch (system.power()) {
            case "Off" -> off(system.restorePolicy());
            case "On" -> Reading.notFenced("power is on");
            default -> Reading.unknown("the BMC reports power '" + bmc.quote(system.power()) + "'");
          };
        });
  }

  @Override
  public Outcome fence(Call call) {
    return Attempts.outcome(() -> new PowerChange(bmc, settings, call.deadline()).off());
  }

  @Override
  public Outcome unfence(Call call) {
    return Attempts.outcome(() -> new PowerChange(bmc, settings, call.deadline()).on());
  }

  private Reading off(String policy) {
    boolean durable =
        policy.equals("AlwaysOff")
            || (policy.equals("LastState") && settings.flag("last_state_is_durable").orElse(false));
    return Reading.fenced(
        durable,
        policy.isEmpty()
            ? "power is off; the BMC has no standard restore policy"
            : "power is off; the restore policy is " + bmc.quote(policy));
  }
}
