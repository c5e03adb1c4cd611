package io.fenceline.drivers.ipmi;

import io.fenceline.driver.DeviceException;

/** A refusal that BMCs use both for "it is so already" and for "ask again". */
final class BmcBusyException extends DeviceException {
  BmcBusyException(String message) {
    super(message);
  }
}
