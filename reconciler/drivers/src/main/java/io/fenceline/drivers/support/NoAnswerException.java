package io.fenceline.drivers.support;

import io.fenceline.driver.DeviceException;

/** The device was silent, which is retried sooner than a refusal. */
public final class NoAnswerException extends DeviceException {
  public NoAnswerException(String message) {
    super(message);
  }
}
