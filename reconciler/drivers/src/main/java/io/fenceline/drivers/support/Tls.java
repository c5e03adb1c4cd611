package io.fenceline.drivers.support;

import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/**
 * Whom a driver trusts, and who it says it is. With neither authority nor fingerprint it trusts the
 * JDK's authorities; nothing turns verification off.
 *
 * @param ca PEM certificates, trusted in place of the JDK's
 * @param fingerprint the SHA-256 of the one certificate to trust, whatever its names and dates
 * @param clientCertificate a PEM chain, its own certificate first
 * @param clientKey that certificate's PEM key
 */
public record Tls(
    Optional<String> ca,
    Optional<String> fingerprint,
    Optional<String> clientCertificate,
    Optional<String> clientKey) {
  /** The settings that {@link #of} reads. They only grant access. */
  public static final Set<String> KEYS =
      Set.of("ca", "fingerprint", "client_certificate", "client_key");

  private static final char[] NO_PASSWORD = {};

  public Tls {
    if (ca.isPresent() && fingerprint.isPresent()) {
      throw new DeviceException("give with.ca or with.fingerprint, not both");
    }
    if (clientCertificate.isPresent() != clientKey.isPresent()) {
      throw new DeviceException("with.client_certificate and with.client_key go together");
    }
  }

  /** Reads the secrets afresh, so call it for each use. Only the fingerprint is plain text. */
  public static Tls of(Settings settings, Host host) {
    return new Tls(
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
    } catch (GeneralSecurityException | IOException e) {
      throw new DeviceException("TLS cannot be set up: " + e.getClass().getSimpleName());
    }
  }

  @Override
  public String toString() {
    return "Tls[***]";
  }

  private KeyManager[] keyManagers() throws GeneralSecurityException, IOException {
    if (clientCertificate.isEmpty()) {
      return new KeyManager[0];
    }
    List<Certificate> chain = Pem.certificates(clientCertificate.get(), "with.client_certificate");
    KeyStore store = emptyStore();
    store.setKeyEntry(
        "client",
        Pem.privateKey(clientKey.orElseThrow(), chain.get(0), "with.client_key"),
        NO_PASSWORD,
        chain.toArray(Certificate[]::new));
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(store, NO_PASSWORD);
    return keys.getKeyManagers();
  }

  private TrustManager[] trustManagers() throws GeneralSecurityException, IOException {
    if (fingerprint.isPresent()) {
      return new TrustManager[] {new PinnedCertificate(fingerprint.get())};
    }
    KeyStore anchors = null;
    if (ca.isPresent()) {
      anchors = emptyStore();
      for (Certificate certificate : Pem.certificates(ca.get(), "with.ca")) {
        anchors.setCertificateEntry("ca" + anchors.size(), certificate);
      }
    }
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(anchors);
    return trust.getTrustManagers();
  }

  /** JKS, since PKCS #12 would spend thousands of hashes on a key that never leaves memory. */
  private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    return store;
  }
}
