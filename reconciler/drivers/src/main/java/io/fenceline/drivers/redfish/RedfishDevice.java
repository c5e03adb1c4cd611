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
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.ReadBackDetector;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** One system behind a BMC. */
final class RedfishDevice implements PowerRestore {
  private static final String ANOTHER_FENCE =
      "give the site a fence that can be durable, such as ipmi on the same BMC";

  private final Settings settings;
  private final RedfishClient bmc;
  private final ReadBackDetector readBack = new ReadBackDetector();

  RedfishDevice(Settings settings, Host host, LongSupplier nanoTime) {
    this.settings = settings;
    this.bmc = new RedfishClient(settings, host, nanoTime);
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(
        () -> {
          boolean isReadBack = readBack.consume();
          RedfishSystem system = RedfishSystem.find(bmc, settings, call.deadline());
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
    RedfishSystem system = RedfishSystem.find(bmc, settings, call.deadline());
    RedfishVendor vendor = RedfishVendor.of(system.document()).orElse(null);
    if (vendor == null) {
      return Optional.of(new Transience(RedfishRestorePolicy.UNKNOWN, ANOTHER_FENCE));
    }
    RedfishRestorePolicy policy;
    try {
      policy =
          RedfishRestorePolicy.read(
              bmc, vendor, system, RedfishRestorePolicy.limit(call.deadline()));
    } catch (DeviceException e) {
      return Optional.of(
          new Transience(
              vendor.label() + " could not be read: " + DeviceText.messageOf(e),
              "let the account read it; or " + ANOTHER_FENCE));
    }
    // A fence sets the policy itself, unless it is a BIOS setting.
    return isDurable(policy) || vendor.location != RedfishVendor.PolicyLocation.BIOS
        ? Optional.empty()
        : Optional.of(
            new Transience(
                policy.describe(bmc),
                "set %s to %s, which takes a reboot".formatted(vendor.label(), vendor.stayOff)));
  }

  @Override
  public Outcome fence(Call call) {
    return DeviceErrors.catchAsOutcome(
        () -> new RedfishPowerChange(bmc, settings, call.deadline()).off());
  }

  @Override
  public Outcome unfence(Call call) {
    return readBack.expectAfter(
        DeviceErrors.catchAsOutcome(
            () -> new RedfishPowerChange(bmc, settings, call.deadline()).on()));
  }

  @Override
  public Outcome setRestorePolicy(Call call, String policy) {
    return DeviceErrors.catchAsOutcome(
        () -> RestorePolicyChange.restore(bmc, settings, policy, call.deadline()));
  }

  /** The policy that a fence would replace. A read-back makes no request for it. */
  private @Nullable String policyWhileOn(
      RedfishSystem system, boolean isReadBack, Deadline deadline) {
    RedfishVendor vendor = RedfishVendor.of(system.document()).orElse(null);
    if (vendor == null
        || vendor.location == RedfishVendor.PolicyLocation.BIOS
        || (isReadBack && vendor.location != RedfishVendor.PolicyLocation.SYSTEM)) {
      return null;
    }
    try {
      return RedfishRestorePolicy.read(bmc, vendor, system, RedfishRestorePolicy.limit(deadline))
          .toRestore(bmc);
    } catch (DeviceException unreadable) {
      return null;
    }
  }

  private boolean isDurable(RedfishRestorePolicy policy) {
    return policy.staysOff()
        || (policy.isLastState() && settings.flag("last_state_is_durable").orElse(false));
  }

  /**
   * A host that is off reads FENCED even if its restore policy cannot be read. The fence is then
   * transient.
   */
  private Reading off(RedfishSystem system, Deadline deadline) {
    Optional<RedfishVendor> vendor = RedfishVendor.of(system.document());
    if (vendor.isEmpty()) {
      return Reading.fenced(false, "power is off; " + RedfishRestorePolicy.UNKNOWN)
          .withMachine(system.machine(bmc, null));
    }
    try {
      Deadline limit = RedfishRestorePolicy.limit(deadline);
      RedfishRestorePolicy policy = RedfishRestorePolicy.read(bmc, vendor.get(), system, limit);
      boolean durable = isDurable(policy);
      String remedy = durable ? "" : policy.biosRemedy(bmc, limit);
      return Reading.fenced(durable, "power is off; " + policy.describe(bmc) + remedy)
          .withMachine(system.machine(bmc, policy.toRestore(bmc)));
    } catch (DeviceException e) {
      return Reading.fenced(
              false,
              "power is off; "
                  + vendor.get().label()
                  + " could not be read: "
                  + DeviceText.messageOf(e))
          .withMachine(system.machine(bmc, null));
    }
  }
}
