package io.fenceline.drivers.ipmi;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.PowerRestore;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.driver.Transience;
import io.fenceline.drivers.ipmi.ChassisStatus.PowerRestorePolicy;
import io.fenceline.drivers.ipmi.IpmiTransport.BmcBusyException;
import io.fenceline.drivers.ipmi.IpmiTransport.Request;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DeviceRetries;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.ReadBackDetector;
import io.fenceline.drivers.support.RestorePolicyOutcomes;
import io.fenceline.drivers.support.Subprocess;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Powers a host off and on through its BMC, and sets it to stay off after a power cut. */
final class IpmiDevice implements PowerRestore {
  private static final Duration POLL = Duration.ofMillis(20);
  private static final Duration OPTIONAL_REQUEST_TIMEOUT = Duration.ofSeconds(5);

  private final Settings settings;
  private final IpmiTransport bmc;
  private final ReadBackDetector readBack = new ReadBackDetector();
  private volatile @Nullable String lastGuid;

  IpmiDevice(Settings settings, IpmiTransport bmc) {
    this.settings = settings;
    this.bmc = bmc;
  }

  @Override
  public void findPrograms(Call call) {
    Subprocess.require("ipmitool");
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(
        () -> {
          boolean isReadBack = readBack.consume();
          Optional<String> pinned = SystemGuid.requirePinned(settings, bmc, call.deadline());
          ChassisStatus status = status(call.deadline());
          String guid = pinned.isPresent() ? pinned.get() : guid(isReadBack, call);
          PowerRestorePolicy policy = status.policy();
          Reading reading =
              status.on()
                  ? Reading.notFenced("power is on")
                  : Reading.fenced(
                      isDurable(policy), "power is off; the restore policy is " + policy.label);
          return reading.withMachine(
              Machine.of(guid, null, policy.startsTheHost() ? policy.label : null));
        });
  }

  /**
   * Nothing to report in advance: only a real fence shows whether the BMC accepts the restore
   * policy.
   */
  @Override
  public Optional<Transience> transience(Call call, Reading now) {
    return Optional.empty();
  }

  /**
   * Cuts the power before it sets the restore policy, so that stopping writes waits for nothing.
   */
  @Override
  public Outcome fence(Call call) {
    return readBack.expectAfter(
        DeviceErrors.catchAsOutcome(
            () ->
                Outcome.done(
                    "powered off" + setAlwaysOff(switchTo(false, call.deadline()), call))));
  }

  @Override
  public Outcome unfence(Call call) {
    return readBack.expectAfter(
        DeviceErrors.catchAsOutcome(
            () -> {
              switchTo(true, call.deadline());
              return Outcome.done("powered on");
            }));
  }

  @Override
  public Outcome setRestorePolicy(Call call, String policy) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          PowerRestorePolicy wanted = PowerRestorePolicy.toRestore(policy);
          SystemGuid.requirePinned(settings, bmc, call.deadline());
          ChassisStatus status = status(call.deadline());
          if (!status.on()) {
            return RestorePolicyOutcomes.hostIsOff();
          }
          if (status.policy() != wanted) {
            bmc.send(Request.restorePolicy(wanted), call.deadline());
            status = status(call.deadline());
          }
          return RestorePolicyOutcomes.readBack(
              policy, status.policy().label, "it accepted the request");
        });
  }

  /**
   * The host's GUID, or null. Reading it costs a run of ipmitool, so the check that a failover
   * waits for reuses the last one. The command is optional in IPMI, so a failure is ignored.
   */
  private @Nullable String guid(boolean isReadBack, Call call) {
    if (!isReadBack) {
      try {
        lastGuid = SystemGuid.read(bmc, optionalRequestDeadline(call));
      } catch (DeviceException unreadable) {
        lastGuid = null;
      }
    }
    return lastGuid;
  }

  /** The limit for a request that the call can do without. */
  private static Deadline optionalRequestDeadline(Call call) {
    return Deadlines.cappedAt(Deadlines.justBefore(call.deadline()), OPTIONAL_REQUEST_TIMEOUT);
  }

  private boolean isDurable(PowerRestorePolicy policy) {
    return policy == PowerRestorePolicy.ALWAYS_OFF
        || (policy == PowerRestorePolicy.PREVIOUS
            && settings.flag("last_state_is_durable").orElse(false));
  }

  private ChassisStatus switchTo(boolean on, Deadline deadline) {
    DeviceRetries.untilDeadline(deadline, () -> SystemGuid.requirePinned(settings, bmc, deadline));
    PowerTransition transition =
        DeviceRetries.untilDeadline(deadline, () -> new PowerTransition(on, deadline));
    Deadline waitLimit = Deadlines.justBefore(deadline);
    if (!DeviceRetries.untilDeadline(
        deadline, () -> Deadlines.pollUntil(waitLimit, POLL, transition::step))) {
      throw new DeviceException(
          "the BMC still reports power " + (on ? "off: " : "on: ") + transition.lastAnswer);
    }
    return transition.status;
  }

  /**
   * Sets the host to stay off. A failure leaves a transient fence, so it is only returned as text
   * to add to the outcome.
   */
  private String setAlwaysOff(ChassisStatus status, Call call) {
    if (status.policy() == PowerRestorePolicy.ALWAYS_OFF) {
      return "";
    }
    Deadline limit = optionalRequestDeadline(call);
    try {
      bmc.send(Request.STAY_OFF, limit);
      return status(limit).policy() == PowerRestorePolicy.ALWAYS_OFF
          ? ", and the restore policy set to always-off"
          : "; the restore policy did not change";
    } catch (DeviceException e) {
      return "; the restore policy could not be set: " + DeviceText.messageOf(e);
    }
  }

  private ChassisStatus status(Deadline deadline) {
    return ChassisStatus.of(bmc.send(Request.CHASSIS_STATUS, deadline));
  }

  /** Asks until the BMC accepts, and reads until the power is as asked. */
  private final class PowerTransition {
    private final boolean on;
    private final Deadline deadline;
    private ChassisStatus status;
    private boolean accepted;
    private String lastAnswer = "it accepted the request";

    PowerTransition(boolean on, Deadline deadline) {
      this.on = on;
      this.deadline = deadline;
      this.status = status(deadline);
    }

    boolean step() {
      if (status.on() != on) {
        ask();
        status = status(deadline);
      }
      return status.on() == on;
    }

    private void ask() {
      try {
        if (!accepted) {
          bmc.send(on ? Request.POWER_ON : Request.POWER_OFF, deadline);
          accepted = true;
          lastAnswer = "it accepted the request";
        }
      } catch (BmcBusyException e) {
        lastAnswer = DeviceText.messageOf(e);
      }
    }
  }
}
