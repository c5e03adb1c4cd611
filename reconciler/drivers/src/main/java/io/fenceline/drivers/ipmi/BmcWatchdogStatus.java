package io.fenceline.drivers.ipmi;

import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.ExpirySetting;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The reply to Get Watchdog Timer.
 *
 * @param ours whether it is set as Fenceline sets it: for the operating system, to power down
 * @param left absent if the BMC leaves the countdown out
 */
record BmcWatchdogStatus(boolean running, boolean ours, Duration initial, @Nullable Duration left) {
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
        ? "set to power down after " + ExpirySetting.seconds(initial) + " s"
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
