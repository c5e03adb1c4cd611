package io.fenceline.support;

import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Pem;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;

/**
 * Reads the PEM files that flags name. Each fault is a {@link UserException} that names its file.
 */
public final class TlsFiles {
  private static final int MAX_BYTES = 1 << 20;

  private TlsFiles() {}

  /** Trusts the authorities in a file, and no others. */
  public static TrustManager[] trust(Path authorities) {
    return parsed(() -> Pem.trust(text(authorities), "the CA file " + authorities));
  }

  /** A client's TLS, with {@link #trust} and no certificate of its own. */
  public static SSLContext clientContext(Path authorities) {
    return context(new KeyManager[0], trust(authorities));
  }

  /** Presents a chain, its own certificate first. */
  public static KeyManager[] identity(Path chain, Path key) {
    return parsed(() -> Pem.identity(text(chain), chain.toString(), text(key), key.toString()));
  }

  /** The first certificate in a file. */
  public static X509Certificate certificate(Path chain) {
    return parsed(() -> Pem.certificates(text(chain), chain.toString()).get(0));
  }

  /** When each certificate in a file expires. */
  public static List<Instant> expiries(Path file) {
    return parsed(() -> Pem.certificates(text(file), file.toString())).stream()
        .map(certificate -> certificate.getNotAfter().toInstant())
        .toList();
  }

  public static SSLContext context(KeyManager[] identity, TrustManager[] trust) {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(identity, trust, null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new UserException("TLS cannot be set up: " + e.getMessage());
    }
  }

  private static String text(Path file) {
    return TextFile.read(file, MAX_BYTES);
  }

  private static <T> T parsed(Supplier<T> parse) {
    try {
      return parse.get();
    } catch (DeviceException e) {
      throw new UserException(String.valueOf(e.getMessage()));
    }
  }
}
