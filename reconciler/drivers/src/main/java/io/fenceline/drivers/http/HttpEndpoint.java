package io.fenceline.drivers.http;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.TlsSettings;
import io.fenceline.drivers.support.UrlOrigin;
import java.net.URI;
import java.util.Set;

/** The device's URL in canonical form, checked against its TLS settings. */
record HttpEndpoint(UrlOrigin origin, String path) {
  static HttpEndpoint of(Settings settings) {
    UrlOrigin origin = UrlOrigin.of(settings, "url");
    Set<String> given = settings.values().keySet();
    if (origin.isRemotePlaintext() && !settings.flag("allow_http").orElse(false)) {
      throw new ConfigurationException("with.url needs https://, or allow_http: true");
    } else if (!origin.secure() && TlsSettings.KEYS.stream().anyMatch(given::contains)) {
      throw new ConfigurationException("with.url needs https:// for a certificate to count");
    } else if (given.contains("ca") && given.contains("fingerprint")) {
      throw new ConfigurationException("give with.ca or with.fingerprint, not both");
    } else if (given.contains("client_certificate") != given.contains("client_key")) {
      throw new ConfigurationException("with.client_certificate and with.client_key go together");
    }
    return new HttpEndpoint(
        origin, URI.create(settings.text("url")).getRawPath().replaceFirst("/$", ""));
  }

  URI url(String action) {
    return URI.create(this + "/" + action);
  }

  /** A loopback URL means a different device on each node. */
  boolean isLoopback() {
    return !new UrlOrigin("http", origin.host(), origin.port()).isRemotePlaintext();
  }

  @Override
  public String toString() {
    return origin + path;
  }
}
