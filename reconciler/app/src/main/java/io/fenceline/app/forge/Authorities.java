package io.fenceline.app.forge;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.app.support.Failure;
import io.fenceline.app.support.TextFile;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** TLS that trusts the certificate authorities in one file. */
final class Authorities {
  private static final int MAX_FILE_BYTES = 1 << 20;

  private Authorities() {}

  static SSLContext in(Path caFile) {
    byte[] pem = TextFile.read(caFile, MAX_FILE_BYTES).getBytes(UTF_8);
    try {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (Certificate certificate :
          CertificateFactory.getInstance("X.509")
              .generateCertificates(new ByteArrayInputStream(pem))) {
        store.setCertificateEntry("ca" + store.size(), certificate);
      }
      if (store.size() == 0) {
        throw new CertificateException("empty");
      }
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(store);
      SSLContext tls = SSLContext.getInstance("TLS");
      tls.init(null, trust.getTrustManagers(), null);
      return tls;
    } catch (GeneralSecurityException | IOException e) {
      throw new Failure("the forge's CA file " + caFile + " does not hold PEM certificates");
    }
  }
}
