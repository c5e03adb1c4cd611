package io.fenceline.drivers.support;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsExchange;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.ServerTls;
import io.fenceline.drivers.TestHost;
import io.fenceline.testkit.TestCertificate;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.net.ssl.SSLParameters;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TlsSettingsTest {
  private final TestHost host = new TestHost(Path.of(""));
  private final HttpsClient https = new HttpsClient("the array", Duration.ofSeconds(60), 1);
  @TempDir Path directory;
  private TestCertificate authority;
  private HttpsServer server;

  @BeforeEach
  void makeAuthority() {
    authority = TestCertificate.selfSigned(directory, "authority");
  }

  @AfterEach
  void stop() {
    if (server != null) {
      server.stop(0);
    }
  }

  private void serve(TestCertificate certificate, boolean needsClient) throws IOException {
    server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(
        new HttpsConfigurator(ServerTls.as(certificate, authority)) {
          @Override
          public void configure(HttpsParameters connection) {
            SSLParameters parameters = getSSLContext().getDefaultSSLParameters();
            parameters.setNeedClientAuth(needsClient);
            connection.setSSLParameters(parameters);
          }
        });
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            if (needsClient) {
              String client =
                  ((HttpsExchange) exchange).getSSLSession().getPeerPrincipal().getName();
              exchange.getResponseHeaders().set("Client", client);
            }
            exchange.sendResponseHeaders(204, -1);
          }
        });
    server.start();
  }

  private HttpsClient.Response get(Map<String, Object> settings) {
    URI url = URI.create("https://127.0.0.1:" + server.getAddress().getPort());
    TlsSettings tls = TlsSettings.of(new Settings(settings), host);
    return https.send(HttpsClient.Request.of("GET", url), tls, List.of(), call().deadline());
  }

  private void assertRefused(Map<String, Object> settings, String why) {
    assertThatThrownBy(() -> get(settings))
        .isExactlyInstanceOf(ConfigurationException.class)
        .hasMessageContaining(why);
  }

  @Test
  void trustsAPrivateAuthorityOnlyWhileTheSecretHoldsIt() throws IOException {
    serve(authority.issue("server", TestCertificate.EC), false);
    String other = TestCertificate.selfSigned(directory, "other").pem();
    assertRefused(Map.of(), "not trusted");
    assertRefused(Map.of("ca", host.store("ca", "no certificate")), "does not hold PEM");
    assertThat(get(Map.of("ca", host.store("ca", other + authority.pem()))).status())
        .isEqualTo(204);
    assertRefused(Map.of("ca", host.store("ca", other)), "not trusted");
  }

  @Test
  void anAuthorityChecksTheNameAndAPinDoesNot() throws IOException {
    serve(authority, false);
    String fingerprint = authority.fingerprint();
    String bare = fingerprint.replace(":", "").toLowerCase(Locale.ROOT);
    assertRefused(Map.of("ca", host.store("ca", authority.pem())), "not trusted");
    assertThat(get(Map.of("fingerprint", fingerprint)).status()).isEqualTo(204);
    assertThat(get(Map.of("fingerprint", bare)).status()).isEqualTo(204);
  }

  @Test
  void aPinIsTheServersOwnCertificateAndNotItsIssuer() throws IOException {
    TestCertificate own = authority.issue("server", TestCertificate.EC);
    serve(own, false);
    assertRefused(Map.of("fingerprint", authority.fingerprint()), own.fingerprint());
  }

  @ParameterizedTest
  @ValueSource(strings = {TestCertificate.EC, TestCertificate.RSA})
  void showsAClientCertificateWithAKeyInEitherForm(String kind) throws IOException {
    serve(authority, true);
    TestCertificate client = authority.issue("fence", kind);
    assertThat(client.traditionalKey()).containsPattern("BEGIN (EC|RSA) PRIVATE KEY");
    String otherBlock = "-----BEGIN DH PARAMETERS-----\nAAAA\n-----END DH PARAMETERS-----\n";
    for (String key :
        List.of(
            client.key(),
            client.traditionalKey(),
            client.pem() + client.key(),
            otherBlock + client.traditionalKey())) {
      assertThat(get(asClient(client, key)).header("Client")).hasValue("CN=fence");
    }
    assertThatThrownBy(() -> get(Map.of("fingerprint", authority.fingerprint())))
        .isInstanceOf(DeviceException.class);
  }

  @Test
  void aBrokenKeyIsNamedAndNeverQuoted() {
    Settings broken = new Settings(asClient(authority, authority.key().replace("\nM", "\n!")));
    assertThatThrownBy(() -> TlsSettings.of(broken, host).context())
        .hasMessage("the secret in with.client_key does not hold an unencrypted PEM EC key")
        .hasNoCause();
  }

  private Map<String, Object> asClient(TestCertificate client, String key) {
    return Map.of(
        "fingerprint", authority.fingerprint(),
        "client_certificate", host.store("certificate", client.pem()),
        "client_key", host.store("key", key));
  }
}
