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
import io.fenceline.drivers.ipmi.Bmc.Request;
import io.fenceline.drivers.ipmi.ChassisStatus.RestorePolicy;
import io.fenceline.drivers.support.Attempts;
import io.fenceline.drivers.support.PolicyOutcomes;
import io.fenceline.drivers.support.ReadBack;
import io.fenceline.drivers.support.Text;
import io.fenceline.drivers.support.Waiting;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The chassis behind one BMC. */
final class IpmiDevice implements PowerRestore {
  private static final Duration POLL = Duration.ofMillis(20);
  private static final Duration EXTRA_TIME = Duration.ofSeconds(5);

  private final Settings settings;
  private final Bmc bmc;
  private final ReadBack readBack = new ReadBack();
  private volatile @Nullable String lastGuid;

  IpmiDevice(Settings settings, Bmc bmc) {
    this.settings = settings;
    this.bmc = bmc;
  }

  @Override
  public void findPrograms(Call call) {
    Ipmitool.program();
  }

  @Override
  public Reading check(Call call) {
    return Attempts.reading(
        () -> {
          boolean isReadBack = readBack.take();
          Optional<String> pinned = Guid.requirePinned(settings, bmc, call.deadline());
          ChassisStatus status = status(call.deadline());
          String guid = pinned.isPresent() ? pinned.get() : guid(isReadBack, call);
          RestorePolicy policy = status.policy();
          Reading reading =
              status.on()
                  ? Reading.notFenced("power is on")
                  : Reading.fenced(
                      isDurable(policy), "power is off; the restore policy is " + policy.label);
          return reading.withMachine(
              Machine.of(guid, null, policy.startsTheHost() ? policy.label : null));
        });
  }

  /** A fence sets the restore policy, and only trying shows whether the BMC takes that. */
  @Override
  public Optional<Transience> transience(Call call, Reading now) {
    return Optional.empty();
  }

  /** The power goes first: stopping writes must not wait for a setting. */
  @Override
  public Outcome fence(Call call) {
    return readBack.expectAfter(
        Attempts.outcome(
            () -> Outcome.done("powered off" + keepOff(switchTo(false, call.deadline()), call))));
  }

  @Override
  public Outcome unfence(Call call) {
    return readBack.expectAfter(
        Attempts.outcome(
            () -> {
              switchTo(true, call.deadline());
              return Outcome.done("powered on");
            }));
  }

  @Override
  public Outcome setRestorePolicy(Call call, String policy) {
    return Attempts.outcome(
        () -> {
          RestorePolicy wanted = RestorePolicy.toRestore(policy);
          Guid.requirePinned(settings, bmc, call.deadline());
          ChassisStatus status = status(call.deadline());
          if (!status.on()) {
            return PolicyOutcomes.hostIsOff();
          }
          if (status.policy() != wanted) {
            bmc.send(Request.restorePolicy(wanted), call.deadline());
            status = status(call.deadline());
          }
          return PolicyOutcomes.readBack(policy, status.policy().label, "it accepted the request");
        });
  }

  /**
   * Asking costs a run of ipmitool, which a read-back cannot spare. The command is optional in
   * IPMI, so a failure takes nothing from the reading.
   */
  private @Nullable String guid(boolean isReadBack, Call call) {
    if (!isReadBack) {
      try {
        lastGuid = Guid.read(bmc, extraTime(call));
      } catch (DeviceException unreadable) {
        lastGuid = null;
      }
    }
    return lastGuid;
  }

  /** The limit for a request that the call can do without. */
  private static Deadline extraTime(Call call) {
    return Waiting.within(Waiting.shortOf(call.deadline()), EXTRA_TIME);
  }

  private boolean isDurable(RestorePolicy policy) {
    return policy == RestorePolicy.ALWAYS_OFF
        || (policy == RestorePolicy.PREVIOUS
            && settings.flag("last_state_is_durable").orElse(false));
  }

  private ChassisStatus switchTo(boolean on, Deadline deadline) {
    Guid.requirePinned(settings, bmc, deadline);
    Switching switching = new Switching(on, deadline);
    if (!Waiting.until(Waiting.shortOf(deadline), POLL, switching::step)) {
      throw new DeviceException(
          "the BMC still reports power " + (on ? "off: " : "on: ") + switching.lastAnswer);
    }
    return switching.status;
  }

  /** Failing to set the policy leaves a transient fence, so it is only remarked on. */
  private String keepOff(ChassisStatus status, Call call) {
    if (status.policy() == RestorePolicy.ALWAYS_OFF) {
      return "";
    }
    Deadline limit = extraTime(call);
    try {
      bmc.send(Request.STAY_OFF, limit);
      return status(limit).policy() == RestorePolicy.ALWAYS_OFF
          ? ", and the restore policy set to always-off"
          : "; the restore policy did not change";
    } catch (DeviceException e) {
      return "; the restore policy could not be set: " + Text.of(e);
    }
  }

  private ChassisStatus status(Deadline deadline) {
    return ChassisStatus.of(bmc.send(Request.CHASSIS_STATUS, deadline));
  }

  /** Asks until the BMC accepts, and reads until the power is as asked. */
  private final class Switching {
    private final boolean on;
    private final Deadline deadline;
    private ChassisStatus status;
    private boolean accepted;
    private String lastAnswer = "it accepted the request";

    Switching(boolean on, Deadline deadline) {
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
      } catch (NotNowException e) {
        lastAnswer = Text.of(e);
      }
    }
  }
}
