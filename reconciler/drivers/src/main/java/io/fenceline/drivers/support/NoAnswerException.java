package io.fenceline.drivers.support;

import io.fenceline.driver.DeviceException;

/** The device was silent, which is retried sooner than a refusal. */
public final class NoAnswerException extends DeviceException {
  private final boolean hungUp;

  public NoAnswerException(String message) {
    this(message, false);
  }

  NoAnswerException(String message, boolean hungUp) {
    super(message);
    this.hungUp = hungUp;
  }

  /** Whether the device accepted a connection and then dropped it. */
  boolean hungUp() {
    return hungUp;
  }
}
