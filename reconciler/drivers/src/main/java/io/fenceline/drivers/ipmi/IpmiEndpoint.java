package io.fenceline.drivers.ipmi;

import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.IpAddresses;
import java.util.Locale;

/** A BMC's host and port, in one spelling. */
record IpmiEndpoint(String host, int port) {
  private static final int DEFAULT_PORT = 623;

  static IpmiEndpoint of(Settings settings) {
    String host = settings.text("host");
    return new IpmiEndpoint(
        host.contains(":")
            ? IpAddresses.canonical(host)
            : host.toLowerCase(Locale.ROOT).replaceFirst("\\.$", ""),
        settings.number("port").orElse(DEFAULT_PORT).intValue());
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
