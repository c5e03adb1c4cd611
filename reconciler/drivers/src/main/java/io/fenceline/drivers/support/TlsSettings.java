package io.fenceline.drivers.support;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedTrustManager;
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

  /** Throws if the settings contradict each other. It reads no secret, so describe may call it. */
  public static void requireConsistent(Settings settings) {
    Set<String> given = settings.values().keySet();
    if (given.contains("ca") && given.contains("fingerprint")) {
      throw new ConfigurationException("give with.ca or with.fingerprint, not both");
    }
    if (given.contains("client_certificate") != given.contains("client_key")) {
      throw new ConfigurationException(
          "with.client_certificate and with.client_key must be given together");
    }
  }

  /** Reads the secrets afresh, so call it for each use. Only the fingerprint is plain text. */
  public static TlsSettings of(Settings settings, Host host) {
    requireConsistent(settings);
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

  /** Trusts one server certificate, whatever its names, dates and issuer. */
  private static final class PinnedCertificate extends X509ExtendedTrustManager {
    private final String digits;

    /** The fingerprint is SHA-256 in hexadecimal, with or without colons. */
    PinnedCertificate(String fingerprint) {
      this.digits = fingerprint.replace(":", "");
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType)
        throws CertificateException {
      // Only the first: the server proves that it holds no other certificate's key.
      String actual = fingerprint(chain[0]);
      if (!actual.replace(":", "").equalsIgnoreCase(digits)) {
        throw new CertificateException("its SHA-256 fingerprint is " + actual);
      }
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
        throws CertificateException {
      checkServerTrusted(chain, authType);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
        throws CertificateException {
      checkServerTrusted(chain, authType);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType)
        throws CertificateException {
      throw new CertificateException("only a server is pinned");
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
        throws CertificateException {
      checkClientTrusted(chain, authType);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
        throws CertificateException {
      checkClientTrusted(chain, authType);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
      return new X509Certificate[0];
    }

    private static String fingerprint(X509Certificate certificate) throws CertificateException {
      try {
        byte[] digest = MessageDigest.getInstance("SHA-256").digest(certificate.getEncoded());
        return HexFormat.ofDelimiter(":").withUpperCase().formatHex(digest);
      } catch (NoSuchAlgorithmException e) {
        throw new CertificateException(e);
      }
    }
  }
}
