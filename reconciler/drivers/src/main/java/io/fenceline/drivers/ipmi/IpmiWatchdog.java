package io.fenceline.drivers.ipmi;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.ipmi.IpmiTransport.Request;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.Subprocess;
import io.fenceline.drivers.support.TimeSettings;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A BMC's watchdog timer, as a dead-man switch. Some BMCs acknowledge a request and ignore it, so
 * the timer is read back after each.
 */
final class IpmiWatchdog implements Deadman {
  /** Allows for a BMC that counts in whole seconds. */
  private static final Duration SLACK = Duration.ofSeconds(1);

  private final Settings settings;
  private final IpmiTransport bmc;
  private final LongSupplier nanoTime;
  private final Duration expiry;

  /** When the last request that may have restarted the countdown ended. */
  private volatile @Nullable Long restartedNanos;

  IpmiWatchdog(Settings settings, IpmiTransport bmc, LongSupplier nanoTime) {
    this.settings = settings;
    this.bmc = bmc;
    this.nanoTime = nanoTime;
    this.expiry = TimeSettings.expiry(settings).orElseThrow();
  }

  @Override
  public void findPrograms(Call call) {
    Subprocess.require("ipmitool");
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(
        () -> Reading.unknown("the watchdog is " + verifyHostAndRead(call).describe()));
  }

  @Override
  public Outcome arm(Call call) {
    return DeviceErrors.catchAsOutcome(() -> restart(call, true));
  }

  @Override
  public Outcome renew(Call call) {
    return DeviceErrors.catchAsOutcome(() -> restart(call, false));
  }

  @Override
  public Outcome disarm(Call call) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          BmcWatchdogStatus before = verifyHostAndRead(call);
          if (before.running() && !before.ours()) {
            return Outcome.done("the watchdog is " + before.describe() + ", and was left alone");
          }
          bmc.send(BmcWatchdogStatus.stop(expiry), call.deadline());
          restartedNanos = null;
          return read(call).willPowerDown()
              ? Outcome.failed("the BMC accepted the request, and its watchdog still runs")
              : Outcome.done("the watchdog is stopped");
        });
  }

  @Override
  public Outcome rehearse(Call call) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          BmcWatchdogStatus timer = verifyHostAndRead(call);
          return timer.running() && !timer.ours()
              ? takenByAnother(timer)
              : Outcome.done("the watchdog is " + timer.describe());
        });
  }

  private static Outcome takenByAnother(BmcWatchdogStatus timer) {
    return Outcome.failed(
        "the watchdog is "
            + timer.describe()
            + "; a BMC has only one, so turn off whatever else uses it, such as ipmi_watchdog");
  }

  private Outcome restart(Call call, boolean arming) {
    Long last = restartedNanos;
    Duration idle = last == null ? Duration.ZERO : since(last);
    BmcWatchdogStatus before = verifyHostAndRead(call);
    if (before.running() && !before.ours()) {
      return takenByAnother(before);
    }
    // The request that renews a timer would also start a stopped one.
    if (!arming && !isArmedAsConfigured(before)) {
      return Outcome.failed("the watchdog is " + before.describe());
    }
    long sent = nanoTime.getAsLong();
    try {
      if (arming) {
        bmc.send(BmcWatchdogStatus.powerDownAfter(expiry), call.deadline());
      }
      bmc.send(Request.RESTART_WATCHDOG, call.deadline());
    } finally {
      restartedNanos = nanoTime.getAsLong();
    }
    BmcWatchdogStatus after = read(call);
    if (!isArmedAsConfigured(after)) {
      return Outcome.failed(
          "the BMC accepted the request, and its watchdog is " + after.describe());
    }
    if (before.running()) {
      requireRestarted(after, since(sent));
      requireCountedDown(before, idle);
    }
    return Outcome.done("the watchdog is " + after.describe());
  }

  private void requireRestarted(BmcWatchdogStatus timer, Duration sinceSent) {
    Duration left = timer.left();
    if (left == null) {
      throw new DeviceException(
          "the BMC does not report its countdown, so the renewal is unconfirmed and the host may lose power; pause the plan, and use another switch");
    }
    if (left.plus(sinceSent).plus(SLACK).compareTo(expiry) < 0) {
      throw new DeviceException(
          "the BMC accepted the renewal and ignored it: the host loses power in %s s; pause the plan, and use another switch"
              .formatted(TimeSettings.seconds(left)));
    }
  }

  /** A timer that stands still, or that another program renews, would never fire. */
  private static void requireCountedDown(BmcWatchdogStatus timer, Duration idle) {
    Duration left = timer.left();
    if (left != null && left.plus(idle).minus(SLACK).compareTo(timer.initial()) > 0) {
      throw new DeviceException(
          "the watchdog did not count down between renewals; turn off whatever else renews it");
    }
  }

  private boolean isArmedAsConfigured(BmcWatchdogStatus timer) {
    return timer.willPowerDown() && timer.initial().equals(expiry);
  }

  private BmcWatchdogStatus verifyHostAndRead(Call call) {
    SystemGuid.requirePinned(settings, bmc, call.deadline());
    return read(call);
  }

  private BmcWatchdogStatus read(Call call) {
    return BmcWatchdogStatus.of(bmc.send(Request.READ_WATCHDOG, call.deadline()));
  }

  private Duration since(long nanos) {
    return Duration.ofNanos(nanoTime.getAsLong() - nanos);
  }

  /**
   * The reply to Get Watchdog Timer.
   *
   * @param ours whether it is set as Fenceline sets it: for the operating system, to power down
   * @param left absent if the BMC leaves the countdown out
   */
  private record BmcWatchdogStatus(
      boolean running, boolean ours, Duration initial, @Nullable Duration left) {
    private static final int FOR_THE_OS = 0x04;
    private static final int POWER_DOWN = 0x02;
    private static final int NO_ACTION = 0x00;
    private static final int CLEAR_EXPIRED_FLAG = 0x10;
    private static final int MILLIS_PER_TICK = 100;

    /** In a reply it says that the timer runs, and in a request that it must not stop. */
    private static final int RUNS = 0x40;

    static BmcWatchdogStatus of(byte[] reply) {
      if (reply.length < 6) {
        throw new DeviceException("the BMC's watchdog status has only " + reply.length + " bytes");
      }
      return new BmcWatchdogStatus(
          (reply[0] & RUNS) != 0,
          (reply[0] & 7) == FOR_THE_OS && (reply[1] & 7) == POWER_DOWN,
          time(reply, 4),
          reply.length < 8 ? null : time(reply, 6));
    }

    /**
     * Sets the timer without stopping it, so that the host stays protected if the next request is
     * lost.
     */
    static IpmiTransport.Request powerDownAfter(Duration time) {
      return set("setting the watchdog", FOR_THE_OS | RUNS, POWER_DOWN, time);
    }

    /**
     * Stops the timer and clears its action, so that a renewal that arrives late cannot power the
     * host off.
     */
    static IpmiTransport.Request stop(Duration time) {
      return set("stopping the watchdog", FOR_THE_OS, NO_ACTION, time);
    }

    boolean willPowerDown() {
      return running && ours;
    }

    String describe() {
      if (!running) {
        return "stopped";
      }
      return ours
          ? "set to power down after " + TimeSettings.seconds(initial) + " s"
          : "running with another program's settings";
    }

    private static IpmiTransport.Request set(String purpose, int use, int action, Duration time) {
      long ticks = time.toMillis() / MILLIS_PER_TICK;
      return new IpmiTransport.Request(
          purpose,
          "0x06 0x24 0x%02x 0x%02x 0x00 0x%02x 0x%02x 0x%02x"
              .formatted(use, action, CLEAR_EXPIRED_FLAG, ticks & 0xff, ticks >> 8));
    }

    private static Duration time(byte[] reply, int at) {
      long ticks = Byte.toUnsignedInt(reply[at]) | (Byte.toUnsignedInt(reply[at + 1]) << 8);
      return Duration.ofMillis(ticks * MILLIS_PER_TICK);
    }
  }
}
