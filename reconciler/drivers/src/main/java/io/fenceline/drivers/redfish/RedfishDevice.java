package io.fenceline.drivers.redfish;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.PowerRestore;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.driver.Transience;
import io.fenceline.drivers.support.Attempts;
import io.fenceline.drivers.support.ReadBack;
import io.fenceline.drivers.support.Text;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** One system behind a BMC. */
final class RedfishDevice implements PowerRestore {
  private static final String ANOTHER_FENCE =
      "give the site a fence that can be durable, such as ipmi on the same BMC";

  private final Settings settings;
  private final BmcClient bmc;
  private final ReadBack readBack = new ReadBack();

  RedfishDevice(Settings settings, Host host, LongSupplier nanoTime) {
    this.settings = settings;
    this.bmc = new BmcClient(settings, host, nanoTime);
  }

  @Override
  public Reading check(Call call) {
    return Attempts.reading(
        () -> {
          boolean isReadBack = readBack.take();
          ComputerSystem system = ComputerSystem.find(bmc, settings, call.deadline());
          return switch (system.power()) {
            case "Off" -> off(system, call.deadline());
            case "On" ->
                Reading.notFenced("power is on")
                    .withMachine(
                        system.machine(bmc, policyWhileOn(system, isReadBack, call.deadline())));
            default ->
                Reading.unknown("the BMC reports power '" + bmc.quote(system.power()) + "'")
                    .withMachine(system.machine(bmc, null));
          };
        });
  }

  @Override
  public Optional<Transience> transience(Call call, Reading now) {
    ComputerSystem system = ComputerSystem.find(bmc, settings, call.deadline());
    Dialect dialect = Dialect.of(system.document()).orElse(null);
    if (dialect == null) {
      return Optional.of(new Transience(RestorePolicy.UNKNOWN, ANOTHER_FENCE));
    }
    RestorePolicy policy;
    try {
      policy = RestorePolicy.read(bmc, dialect, system, RestorePolicy.limit(call.deadline()));
    } catch (DeviceException e) {
      return Optional.of(
          new Transience(
              dialect.label() + " could not be read: " + Text.of(e),
              "let the account read it; or " + ANOTHER_FENCE));
    }
    // A fence sets any policy but the BIOS's.
    return isDurable(policy) || dialect.home != Dialect.Home.BIOS
        ? Optional.empty()
        : Optional.of(
            new Transience(
                policy.describe(bmc),
                "set %s to %s, which takes a reboot".formatted(dialect.label(), dialect.stayOff)));
  }

  @Override
  public Outcome fence(Call call) {
    return Attempts.outcome(() -> new PowerChange(bmc, settings, call.deadline()).off());
  }

  @Override
  public Outcome unfence(Call call) {
    return readBack.expectAfter(
        Attempts.outcome(() -> new PowerChange(bmc, settings, call.deadline()).on()));
  }

  @Override
  public Outcome setRestorePolicy(Call call, String policy) {
    return Attempts.outcome(() -> PolicyChange.restore(bmc, settings, policy, call.deadline()));
  }

  /** The policy that a fence would replace. A read-back makes no request for it. */
  private @Nullable String policyWhileOn(
      ComputerSystem system, boolean isReadBack, Deadline deadline) {
    Dialect dialect = Dialect.of(system.document()).orElse(null);
    if (dialect == null
        || dialect.home == Dialect.Home.BIOS
        || (isReadBack && dialect.home != Dialect.Home.SYSTEM)) {
      return null;
    }
    try {
      return RestorePolicy.read(bmc, dialect, system, RestorePolicy.limit(deadline)).toRestore(bmc);
    } catch (DeviceException unreadable) {
      return null;
    }
  }

  private boolean isDurable(RestorePolicy policy) {
    return policy.staysOff()
        || (policy.isLastState() && settings.flag("last_state_is_durable").orElse(false));
  }

  /** A policy that cannot be read takes nothing from the proof that the power is off. */
  private Reading off(ComputerSystem system, Deadline deadline) {
    Optional<Dialect> dialect = Dialect.of(system.document());
    if (dialect.isEmpty()) {
      return Reading.fenced(false, "power is off; " + RestorePolicy.UNKNOWN)
          .withMachine(system.machine(bmc, null));
    }
    try {
      Deadline limit = RestorePolicy.limit(deadline);
      RestorePolicy policy = RestorePolicy.read(bmc, dialect.get(), system, limit);
      boolean durable = isDurable(policy);
      String remedy = durable ? "" : policy.biosRemedy(bmc, limit);
      return Reading.fenced(durable, "power is off; " + policy.describe(bmc) + remedy)
          .withMachine(system.machine(bmc, policy.toRestore(bmc)));
    } catch (DeviceException e) {
      return Reading.fenced(
              false, "power is off; " + dialect.get().label() + " could not be read: " + Text.of(e))
          .withMachine(system.machine(bmc, null));
    }
  }
}
