package io.fenceline.drivers.support;

import io.fenceline.driver.DeviceException;
import java.time.Duration;

/** The device answered with an error that may be gone in a moment. See {@link DeviceRetries}. */
public final class TransientDeviceException extends DeviceException {
  private final Duration retryAfter;

  public TransientDeviceException(String message) {
    this(message, Duration.ZERO);
  }

  public TransientDeviceException(String message, Duration retryAfter) {
    super(message);
    this.retryAfter = retryAfter;
  }

  /** How long the device asked to be left alone; zero if it did not say. */
  Duration retryAfter() {
    return retryAfter;
  }
}
