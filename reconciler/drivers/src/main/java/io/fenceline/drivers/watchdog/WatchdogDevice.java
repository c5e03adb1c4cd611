package io.fenceline.drivers.watchdog;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.drivers.support.Attempts;
import io.fenceline.drivers.support.Expiries;
import io.fenceline.drivers.support.Text;
import java.io.IOException;
import java.time.Duration;

/** One target's settings over a {@link Timer}. Closing it leaves the timer as it is. */
record WatchdogDevice(Timer timer, Duration expiry) implements Deadman {
  private interface Step {
    void run() throws IOException;
  }

  @Override
  public Reading check(Call call) {
    try {
      return Reading.unknown("the watchdog is " + (timer.isRunning() ? "running" : "stopped"));
    } catch (IOException e) {
      return Reading.unknown(Text.of(e));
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
    return "the watchdog is set to reboot after " + Expiries.seconds(expiry) + " s";
  }

  private static Outcome attempt(Step step, String done) {
    return Attempts.outcome(
        () -> {
          try {
            step.run();
            return Outcome.done(done);
          } catch (IOException e) {
            return Outcome.failed("the watchdog cannot be used: " + Text.of(e));
          }
        });
  }
}
