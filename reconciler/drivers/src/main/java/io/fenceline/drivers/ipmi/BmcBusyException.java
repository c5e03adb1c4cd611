package io.fenceline.drivers.ipmi;

import io.fenceline.driver.DeviceException;

/**
 * The BMC refused a request for now. BMCs use the same codes for "already in that state" and for
 * "try again".
 */
final class BmcBusyException extends DeviceException {
  BmcBusyException(String message) {
    super(message);
  }
}
