package io.fenceline.drivers.watchdog;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.TimeSettings;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One watchdog device and its open file descriptor. Only a disarm closes the descriptor, because
 * the kernel counts any other close as a renewal.
 */
final class KernelWatchdogTimer {
  private static final int KEEP_ALIVE = '.';
  private static final int MAGIC_CLOSE = 'V';

  /**
   * Intel's chipset timer. Some boards, and QEMU, reset only when it has run out twice, and the
   * kernel cannot tell which do.
   */
  private static final String MAY_COUNT_TWICE = "iTCO_wdt";

  private final KernelWatchdogs kernel;
  private final String device;
  private @Nullable OutputStream descriptor;

  KernelWatchdogTimer(KernelWatchdogs kernel, String device) {
    this.kernel = kernel;
    this.device = device;
  }

  synchronized void arm(Duration expiry, Deadline deadline) throws IOException {
    if (descriptor == null) {
      if (!isRunning()) {
        requireArmable(expiry);
      }
      descriptor = openRequiringMagicClose(deadline);
    }
    feed(descriptor, expiry, deadline);
  }

  synchronized void renew(Duration expiry, Deadline deadline) throws IOException {
    if (descriptor == null) {
      throw new DeviceException(device + " is not armed by this process");
    }
    feed(descriptor, expiry, deadline);
  }

  /**
   * Does nothing if the device is absent or another program has it open, since Fenceline cannot
   * have armed it.
   */
  synchronized void disarm(Deadline deadline) throws IOException {
    if (descriptor == null && !(kernel.has(device) && isRunning())) {
      return;
    }
    requireStoppable();
    requireTimeLeft(deadline);
    try (OutputStream last = descriptor == null ? kernel.open(device).orElse(null) : descriptor) {
      descriptor = null;
      if (last == null) {
        return;
      }
      last.write(MAGIC_CLOSE);
    }
    if (isRunning()) {
      throw new DeviceException(device + " is still running after its magic close");
    }
  }

  /** Checks the device's attributes without opening it, which would start it. */
  void requireArmable(Duration expiry) throws IOException {
    requireStoppable();
    requireMatchingTimeout(expiry);
  }

  boolean isRunning() throws IOException {
    return kernel.attribute(device, "state").equals("active");
  }

  /**
   * Renews before it checks the time-out, so that a commit with a wrong time-out does not reboot a
   * healthy host.
   */
  private void feed(OutputStream open, Duration expiry, Deadline deadline) throws IOException {
    requireTimeLeft(deadline);
    open.write(KEEP_ALIVE);
    requireMatchingTimeout(expiry);
    if (!isRunning()) {
      throw new DeviceException(device + " is open, and the kernel says that it is not running");
    }
  }

  /**
   * Opens and closes the device once, to test that it keeps running. Some stop on any close, and so
   * would stop when the node was killed. Older kernels do not report which kind a device is.
   */
  private OutputStream openRequiringMagicClose(Deadline deadline) throws IOException {
    open(deadline).close();
    if (!isRunning()) {
      throw new DeviceException(
          device + " has no magic close, so it would stop when this node died; use another device");
    }
    return open(deadline);
  }

  private OutputStream open(Deadline deadline) throws IOException {
    requireTimeLeft(deadline);
    return kernel
        .open(device)
        .orElseThrow(
            () ->
                new DeviceException(
                    device
                        + " is busy: another program has it, such as systemd under RuntimeWatchdogSec"));
  }

  private void requireMatchingTimeout(Duration expiry) throws IOException {
    String actual = kernel.attribute(device, "timeout");
    if (kernel.attribute(device, "identity").equals(MAY_COUNT_TWICE)) {
      if (!actual.equals(TimeSettings.seconds(expiry.dividedBy(2)))) {
        throw new DeviceException(
            "%s has a time-out of %s s, and with.expires_seconds is %s; make that twice the time-out, because %s may count down twice before it reboots"
                .formatted(device, actual, TimeSettings.seconds(expiry), MAY_COUNT_TWICE));
      }
    } else if (!actual.equals(TimeSettings.seconds(expiry))) {
      throw new DeviceException(
          "%s has a time-out of %s s, and with.expires_seconds is %s; make them equal"
              .formatted(device, actual, TimeSettings.seconds(expiry)));
    }
  }

  private void requireStoppable() throws IOException {
    if (!kernel.attribute(device, "nowayout").equals("0")) {
      throw new DeviceException(
          device
              + " has nowayout set, so it cannot be disarmed and every pause or failover would reboot the host; load its module with nowayout=0");
    }
  }

  private void requireTimeLeft(Deadline deadline) {
    if (deadline.expired()) {
      throw new NoAnswerException("no time was left to use " + device);
    }
  }
}
