package io.fenceline.drivers.redfish;

import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Settings;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;

/** A BMC's scheme, host and port, in one spelling. */
record BmcAddress(String scheme, String host, int port) {
  static BmcAddress of(Settings settings) {
    try {
      return of(new URI(settings.text("url")));
    } catch (URISyntaxException e) {
      throw new DeviceException("with.url is not a URL: " + e.getReason());
    }
  }

  static BmcAddress of(URI url) {
    if (url.getScheme() == null || url.getHost() == null) {
      throw new DeviceException("a BMC's address needs a scheme and a valid host name");
    }
    String scheme = url.getScheme().toLowerCase(Locale.ROOT);
    String host = url.getHost().toLowerCase(Locale.ROOT).replaceFirst("\\.$", "");
    return new BmcAddress(scheme, host, url.getPort() < 0 ? defaultPort(scheme) : url.getPort());
  }

  String origin() {
    return scheme + "://" + host + (port == defaultPort(scheme) ? "" : ":" + port);
  }

  /** Whether a password sent here would cross a network unencrypted. */
  boolean inTheClear() {
    return !scheme.equals("https") && !host.matches("localhost|127(\\.\\d{1,3}){3}|\\[::1]");
  }

  private static int defaultPort(String scheme) {
    return scheme.equals("https") ? 443 : 80;
  }
}
