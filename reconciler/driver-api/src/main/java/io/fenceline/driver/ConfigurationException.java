package io.fenceline.driver;

/**
 * Ends a call that failed because of a setting, a secret or a login. A check that throws it reads
 * as {@link Reading#misconfigured}.
 */
public class ConfigurationException extends DeviceException {
  public ConfigurationException(String message) {
    super(message);
  }
}
