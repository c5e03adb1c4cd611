package io.fenceline.drivers;

import io.fenceline.drivers.support.TlsSettings;
import io.fenceline.testkit.TestCertificate;
import java.util.Optional;
import javax.net.ssl.SSLContext;

/** The TLS of a test's server. */
public final class ServerTls {
  private ServerTls() {}

  /** Shows a certificate, and trusts clients of the given authority. */
  public static SSLContext as(TestCertificate own, TestCertificate clientAuthority) {
    return new TlsSettings(
            Optional.of(clientAuthority.pem()),
            Optional.empty(),
            Optional.of(own.pem()),
            Optional.of(own.key()))
        .context();
  }

  public static SSLContext as(TestCertificate own) {
    return as(own, own);
  }
}
