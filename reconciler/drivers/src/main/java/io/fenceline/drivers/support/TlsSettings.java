package io.fenceline.drivers.support;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import java.security.GeneralSecurityException;
import java.util.Optional;
import java.util.Set;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * A target's TLS settings: which servers it trusts, and its client certificate. With neither
 * authority nor fingerprint it trusts the JDK's authorities. Nothing turns verification off.
 *
 * @param ca PEM certificates, trusted in place of the JDK's
 * @param fingerprint the SHA-256 of the one certificate to trust, whatever its names and dates
 * @param clientCertificate a PEM chain, its own certificate first
 * @param clientKey that certificate's PEM key
 */
public record TlsSettings(
    Optional<String> ca,
    Optional<String> fingerprint,
    Optional<String> clientCertificate,
    Optional<String> clientKey) {
  /** The settings that {@link #of} reads. They only grant access. */
  public static final Set<String> KEYS =
      Set.of("ca", "fingerprint", "client_certificate", "client_key");

  public TlsSettings {
    if (ca.isPresent() && fingerprint.isPresent()) {
      throw new ConfigurationException("give with.ca or with.fingerprint, not both");
    }
    if (clientCertificate.isPresent() != clientKey.isPresent()) {
      throw new ConfigurationException("with.client_certificate and with.client_key go together");
    }
  }

  /** Reads the secrets afresh, so call it for each use. Only the fingerprint is plain text. */
  public static TlsSettings of(Settings settings, Host host) {
    return new TlsSettings(
        settings.secret("ca", host),
        settings.optionalText("fingerprint"),
        settings.secret("client_certificate", host),
        settings.secret("client_key", host));
  }

  public SSLContext context() {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keyManagers(), trustManagers(), null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new ConfigurationException("TLS cannot be set up: " + e.getClass().getSimpleName());
    }
  }

  @Override
  public String toString() {
    return "Tls[***]";
  }

  private KeyManager[] keyManagers() {
    if (clientCertificate.isEmpty()) {
      return new KeyManager[0];
    }
    return Pem.identity(
        clientCertificate.get(),
        "the secret in with.client_certificate",
        clientKey.orElseThrow(),
        "the secret in with.client_key");
  }

  /** Null for the JDK's. */
  private TrustManager @Nullable [] trustManagers() {
    if (fingerprint.isPresent()) {
      return new TrustManager[] {new PinnedCertificate(fingerprint.get())};
    }
    return ca.map(pem -> Pem.trust(pem, "the secret in with.ca")).orElse(null);
  }
}
