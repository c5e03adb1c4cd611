package io.fenceline.drivers.ipmi;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.ipmi.Bmc.Request;
import io.fenceline.drivers.support.Attempts;
import io.fenceline.drivers.support.Expiries;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A BMC's watchdog timer. An acknowledgement counts for nothing: the timer is always read back. */
final class IpmiWatchdog implements Deadman {
  /** Allows for a BMC that counts in whole seconds. */
  private static final Duration SLACK = Duration.ofSeconds(1);

  private final Settings settings;
  private final Bmc bmc;
  private final LongSupplier nanoTime;
  private final Duration expiry;

  /** When the last request that may have restarted the countdown ended. */
  private volatile @Nullable Long restartedNanos;

  IpmiWatchdog(Settings settings, Bmc bmc, LongSupplier nanoTime) {
    this.settings = settings;
    this.bmc = bmc;
    this.nanoTime = nanoTime;
    this.expiry = Expiries.of(settings).orElseThrow();
  }

  @Override
  public void findPrograms(Call call) {
    Ipmitool.program();
  }

  @Override
  public Reading check(Call call) {
    return Attempts.reading(() -> Reading.unknown("the watchdog is " + look(call).describe()));
  }

  @Override
  public Outcome arm(Call call) {
    return Attempts.outcome(() -> restart(call, true));
  }

  @Override
  public Outcome renew(Call call) {
    return Attempts.outcome(() -> restart(call, false));
  }

  @Override
  public Outcome disarm(Call call) {
    return Attempts.outcome(
        () -> {
          WatchdogTimer before = look(call);
          if (before.running() && !before.ours()) {
            return Outcome.done("the watchdog is " + before.describe() + ", and was left alone");
          }
          bmc.send(WatchdogTimer.stop(expiry), call.deadline());
          restartedNanos = null;
          return read(call).willPowerDown()
              ? Outcome.failed("the BMC accepted the request, and its watchdog still runs")
              : Outcome.done("the watchdog is stopped");
        });
  }

  @Override
  public Outcome rehearse(Call call) {
    return Attempts.outcome(
        () -> {
          WatchdogTimer timer = look(call);
          return timer.running() && !timer.ours()
              ? takenByAnother(timer)
              : Outcome.done("the watchdog is " + timer.describe());
        });
  }

  private static Outcome takenByAnother(WatchdogTimer timer) {
    return Outcome.failed(
        "the watchdog is "
            + timer.describe()
            + "; a BMC has only one, so turn off whatever else uses it, such as ipmi_watchdog");
  }

  private Outcome restart(Call call, boolean arming) {
    Long last = restartedNanos;
    Duration idle = last == null ? Duration.ZERO : since(last);
    WatchdogTimer before = look(call);
    if (before.running() && !before.ours()) {
      return takenByAnother(before);
    }
    // The request that renews a timer would also start a stopped one.
    if (!arming && !isAsAsked(before)) {
      return Outcome.failed("the watchdog is " + before.describe());
    }
    long sent = nanoTime.getAsLong();
    try {
      if (arming) {
        bmc.send(WatchdogTimer.powerDownAfter(expiry), call.deadline());
      }
      bmc.send(Request.RESTART_WATCHDOG, call.deadline());
    } finally {
      restartedNanos = nanoTime.getAsLong();
    }
    WatchdogTimer after = read(call);
    if (!isAsAsked(after)) {
      return Outcome.failed(
          "the BMC accepted the request, and its watchdog is " + after.describe());
    }
    if (before.running()) {
      requireRestarted(after, since(sent));
      requireCountedDown(before, idle);
    }
    return Outcome.done("the watchdog is " + after.describe());
  }

  private void requireRestarted(WatchdogTimer timer, Duration sinceSent) {
    Duration left = timer.left();
    if (left == null) {
      throw new DeviceException(
          "the BMC does not report its countdown, so the renewal is unconfirmed and the host may lose power; pause the plan, and use another switch");
    }
    if (left.plus(sinceSent).plus(SLACK).compareTo(expiry) < 0) {
      throw new DeviceException(
          "the BMC accepted the renewal and ignored it: the host loses power in %s s; pause the plan, and use another switch"
              .formatted(Expiries.seconds(left)));
    }
  }

  /** A timer that stands still, or that another program renews, would never fire. */
  private static void requireCountedDown(WatchdogTimer timer, Duration idle) {
    Duration left = timer.left();
    if (left != null && left.plus(idle).minus(SLACK).compareTo(timer.initial()) > 0) {
      throw new DeviceException(
          "the watchdog did not count down between renewals; turn off whatever else renews it");
    }
  }

  private boolean isAsAsked(WatchdogTimer timer) {
    return timer.willPowerDown() && timer.initial().equals(expiry);
  }

  private WatchdogTimer look(Call call) {
    Guid.requirePinned(settings, bmc, call.deadline());
    return read(call);
  }

  private WatchdogTimer read(Call call) {
    return WatchdogTimer.of(bmc.send(Request.READ_WATCHDOG, call.deadline()));
  }

  private Duration since(long nanos) {
    return Duration.ofNanos(nanoTime.getAsLong() - nanos);
  }
}
