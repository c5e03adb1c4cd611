package io.fenceline.drivers.support;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;

/** IP addresses as text. Nothing here asks DNS. */
public final class IpAddresses {
  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";

  private IpAddresses() {}

  /**
   * The canonical form of an address.
   *
   * @throws DeviceException if the text is anything else
   */
  public static String canonical(String text) {
    if (text.matches("(" + OCTET + "\\.){3}" + OCTET)) {
      return text;
    }
    if (text.contains(":") && text.matches("[\\p{XDigit}:.]+")) {
      try {
        // In brackets, the JDK takes it as a literal or not at all.
        InetAddress address = InetAddress.getByName("[" + text + "]");
        return (address instanceof Inet4Address ? "::ffff:" : "") + address.getHostAddress();
      } catch (UnknownHostException e) {
        throw notAnAddress(text);
      }
    }
    throw notAnAddress(text);
  }

  /** A host as it is written before a port: an IPv6 address is in brackets. */
  public static String bracketed(String host) {
    return host.contains(":") ? "[" + host + "]" : host;
  }

  private static DeviceException notAnAddress(String text) {
    return new ConfigurationException("'" + DeviceText.quote(text) + "' is not an IP address");
  }
}
