package io.fenceline.drivers.watchdog;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Call;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.Description;
import io.fenceline.driver.Description.RunsOn;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.TimeSettings;
import io.fenceline.drivers.watchdog.KernelWatchdogs.LinuxWatchdogs;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Runs one of the kernel's watchdog devices. */
public final class WatchdogDriver extends BuiltInDriver {
  private final KernelWatchdogs kernel;

  /** Held here, so that a descriptor outlasts a change of settings and a closed device. */
  private final Map<String, KernelWatchdogTimer> timers = new ConcurrentHashMap<>();

  public WatchdogDriver() {
    this(new LinuxWatchdogs(Path.of("/dev"), Path.of("/sys/class/watchdog")));
  }

  WatchdogDriver(KernelWatchdogs kernel) {
    super("watchdog");
    this.kernel = kernel;
  }

  @Override
  public Description describe(Settings settings) {
    return Description.builder(Layer.POWER, Place.SITE, device(settings))
        .runsOn(RunsOn.SITE_ONLY)
        .local(true)
        .abilities(Ability.DEADMAN)
        .expiry(new Expiry(TimeSettings.expiry(settings).orElseThrow(), false))
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new WatchdogDevice(
        timers.computeIfAbsent(device(settings), device -> new KernelWatchdogTimer(kernel, device)),
        TimeSettings.expiry(settings).orElseThrow());
  }

  /** Checked again, since settings reach a node through the store, and this one is written to. */
  private static String device(Settings settings) {
    String device = settings.text("device");
    if (!device.matches("watchdog[0-9]{1,2}")) {
      throw new DeviceException("with.device must be a name such as watchdog0, never a path");
    }
    return device;
  }

  /**
   * One target's settings over a {@link KernelWatchdogTimer}. Closing it leaves the timer as it is.
   */
  private record WatchdogDevice(KernelWatchdogTimer timer, Duration expiry) implements Deadman {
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
      return "the watchdog is set to reboot after " + TimeSettings.seconds(expiry) + " s";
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
}
