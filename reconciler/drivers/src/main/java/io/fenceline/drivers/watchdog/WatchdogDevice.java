package io.fenceline.drivers.watchdog;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.ExpirySetting;
import java.io.IOException;
import java.time.Duration;

/**
 * One target's settings over a {@link KernelWatchdogTimer}. Closing it leaves the timer as it is.
 */
record WatchdogDevice(KernelWatchdogTimer timer, Duration expiry) implements Deadman {
  private interface Step {
    void run() throws IOException;
  }

  @Override
  public Reading check(Call call) {
    try {
      return Reading.unknown("the watchdog is " + (timer.isRunning() ? "running" : "stopped"));
    } catch (IOException e) {
      return Reading.unknown(DeviceText.messageOf(e));
    }
  }

  @Override
  public Outcome arm(Call call) {
    return attempt(() -> timer.arm(expiry, call.deadline()), running());
  }

  @Override
  public Outcome renew(Call call) {
    return attempt(() -> timer.renew(expiry, call.deadline()), running());
  }

  @Override
  public Outcome disarm(Call call) {
    return attempt(() -> timer.disarm(call.deadline()), "the watchdog is released");
  }

  @Override
  public Outcome rehearse(Call call) {
    return attempt(() -> timer.requireArmable(expiry), "the watchdog has the plan's time-out");
  }

  private String running() {
    return "the watchdog is set to reboot after " + ExpirySetting.seconds(expiry) + " s";
  }

  private static Outcome attempt(Step step, String done) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          try {
            step.run();
            return Outcome.done(done);
          } catch (IOException e) {
            return Outcome.failed("the watchdog cannot be used: " + DeviceText.messageOf(e));
          }
        });
  }
}
