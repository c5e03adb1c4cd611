package io.fenceline.drivers.support;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Settings;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;

/** A web server's scheme, host and port, in one spelling. An IPv6 host keeps its brackets. */
public record UrlOrigin(String scheme, String host, int port) {
  /** The origin of the URL in a setting. */
  public static UrlOrigin of(Settings settings, String key) {
    try {
      return of(new URI(settings.text(key)));
    } catch (URISyntaxException e) {
      throw new ConfigurationException("with." + key + " is not a URL: " + e.getReason());
    }
  }

  public static UrlOrigin of(URI url) {
    String scheme = url.getScheme() == null ? "" : url.getScheme().toLowerCase(Locale.ROOT);
    if (!scheme.matches("https?") || url.getHost() == null || url.getPort() > 65_535) {
      throw new ConfigurationException("an address needs http or https, and a valid host and port");
    }
    String host = url.getHost().toLowerCase(Locale.ROOT).replaceFirst("\\.$", "");
    if (host.startsWith("[")) {
      host = "[" + IpAddresses.canonical(host.substring(1, host.length() - 1)) + "]";
    }
    return new UrlOrigin(scheme, host, url.getPort() < 0 ? defaultPort(scheme) : url.getPort());
  }

  /** Whether a password sent here would cross a network unencrypted. */
  public boolean isRemotePlaintext() {
    return !secure() && !host.matches("localhost|127(\\.\\d{1,3}){3}|\\[(0:){7}1]");
  }

  public boolean secure() {
    return scheme.equals("https");
  }

  /** As a URL with no path, and no port where it is the scheme's own. */
  @Override
  public String toString() {
    return scheme + "://" + authority();
  }

  String authority() {
    return host + (port == defaultPort(scheme) ? "" : ":" + port);
  }

  private static int defaultPort(String scheme) {
    return scheme.equals("https") ? 443 : 80;
  }
}
