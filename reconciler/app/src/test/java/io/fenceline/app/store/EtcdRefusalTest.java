package io.fenceline.app.store;

import static io.fenceline.app.store.Client.patiently;
import static io.fenceline.app.store.Client.putting;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.app.etcd.EtcdStore;
import io.fenceline.app.etcd.EtcdTls;
import io.fenceline.engine.port.Store;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An etcd that works, and says no. */
class EtcdRefusalTest {
  @TempDir Path directory;

  @Test
  void aFullQuotaIsNamedWithItsRemedyAndReadsGoOn() {
    try (EtcdCluster etcd = EtcdCluster.start(1, "--quota-backend-bytes=1000000");
        Store store = new EtcdStore(etcd.endpoints(), "/p")) {
      new Client(store).put("k", "v");
      patiently()
          .untilAsserted(
              () ->
                  assertThat(store.commit(putting("large", "x".repeat(200_000))).join())
                      .asString()
                      .contains("Unknown", "NOSPACE", "alarm disarm"));
      assertThat(new Client(store).get("k")).isPresent();
    }
  }

  @Test
  void aClientCertificateGetsInWhereAnAnonymousClientIsToldWhyNot() throws Exception {
    Path certificate = directory.resolve("cert.pem");
    Path key = directory.resolve("key.pem");
    selfSign(certificate, key);
    URI secure = URI.create("https://127.0.0.1:" + Services.freePort());
    try (EtcdCluster etcd =
            EtcdCluster.startWithTls(
                secure,
                "--cert-file=" + certificate,
                "--key-file=" + key,
                "--trusted-ca-file=" + certificate,
                "--client-cert-auth");
        Store anonymous = new EtcdStore(etcd.endpoints(), "/p");
        Store distrustful = new EtcdStore(List.of(secure), "/p");
        Store certified =
            new EtcdStore(
                List.of(secure), "/p", new EtcdTls(certificate, certificate, key), null)) {
      etcd.post("/v3/auth/user/add", "{\"name\":\"root\",\"password\":\"unused\"}");
      etcd.post("/v3/auth/user/grant", "{\"user\":\"root\",\"role\":\"root\"}");
      etcd.post("/v3/auth/enable", "{}");

      long revision = new Client(certified).put("k", "v");
      assertThat(Recorder.until(certified, "k", revision - 1, revision).changes()).hasSize(1);
      Client.awaitFailure(() -> anonymous.get("k"), "permission denied");
      Client.awaitFailure(() -> distrustful.get("k"), "certification path");
    }
  }

  private static void selfSign(Path certificate, Path key) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Services.program("openssl", "openssl").toString());
    command.addAll(List.of("req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=root"));
    command.addAll(List.of("-addext", "subjectAltName=IP:127.0.0.1"));
    command.addAll(List.of("-out", certificate.toString(), "-keyout", key.toString()));
    Process openssl = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(openssl.getInputStream().readAllBytes(), UTF_8);
    assertThat(openssl.waitFor()).as(output).isZero();
  }
}
