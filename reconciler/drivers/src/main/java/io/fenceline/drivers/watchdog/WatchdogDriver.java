package io.fenceline.drivers.watchdog;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Description.RunsOn;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.ExpirySetting;
import java.nio.file.Path;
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
    super("watchdog", Map.of());
    this.kernel = kernel;
  }

  @Override
  public Description describe(Settings settings) {
    return Description.builder(Layer.POWER, Place.SITE, device(settings))
        .runsOn(RunsOn.SITE_ONLY)
        .local(true)
        .abilities(Ability.DEADMAN)
        .expiry(new Expiry(ExpirySetting.of(settings).orElseThrow(), false))
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new WatchdogDevice(
        timers.computeIfAbsent(device(settings), device -> new KernelWatchdogTimer(kernel, device)),
        ExpirySetting.of(settings).orElseThrow());
  }

  /** Checked again, since settings reach a node through the store, and this one is written to. */
  private static String device(Settings settings) {
    String device = settings.text("device");
    if (!device.matches("watchdog[0-9]{1,2}")) {
      throw new DeviceException("with.device must be a name such as watchdog0, never a path");
    }
    return device;
  }
}
