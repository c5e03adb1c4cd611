package io.fenceline.driver;

/**
 * Ends a call as a failed attempt, or an UNKNOWN reading. Operators see the message: keep secrets
 * out.
 */
public class DeviceException extends RuntimeException {
  public DeviceException(String message) {
    super(message);
  }
}
