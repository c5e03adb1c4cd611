package io.fenceline.stores;

import static io.fenceline.engine.port.StoreLayout.AUTO_COMPACTION;
import static io.fenceline.model.command.Finding.Code.STORE_FILLING;
import static io.fenceline.model.command.Finding.Code.STORE_UNCOMPACTED;
import static io.fenceline.stores.RetryingStoreClient.awaitFailure;
import static io.fenceline.stores.RetryingStoreClient.eventually;
import static io.fenceline.stores.RetryingStoreClient.putting;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.engine.api.ClusterStatus.StoreSpace;
import io.fenceline.engine.cluster.StoreSpaceMonitor;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.engine.store.Json;
import io.fenceline.stores.etcd.EtcdStore;
import io.fenceline.stores.etcd.EtcdTls;
import io.fenceline.stores.etcd.EtcdUser;
import io.fenceline.support.CloseStack;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.TestCertificate;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real etcd with TLS, and a user who may use only the key prefix. */
class EtcdAccessTest {
  private static final String USER = "fenceline";
  private static final String PASSWORD = " pass wörd ";

  @TempDir Path directory;
  private final CloseStack running = new CloseStack();
  private final URI secure = URI.create("https://127.0.0.1:" + Services.freePort());
  private TestCertificate authority;
  private EtcdCluster etcd;
  private Path password;

  @BeforeEach
  void prepare() throws IOException {
    authority = TestCertificate.selfSigned(directory, "ca");
    password = Files.writeString(directory.resolve("password"), "\uFEFF" + PASSWORD + "\r\n");
  }

  @AfterEach
  void stop() {
    running.close();
  }

  @Test
  void aClientCertificateNamesTheUserAndIsRenewedWithoutARestart() throws IOException {
    start("--trusted-ca-file=" + authority.certificateFile(), "--client-cert-auth");
    etcd.post("/v3/auth/enable", "{}");
    Store anonymous = running.add(new EtcdStore(etcd.endpoints(), "/p/"));
    awaitFailure(() -> anonymous.get("k"), "permission denied");
    Store distrustful = running.add(new EtcdStore(List.of(secure), "/p/"));
    awaitFailure(() -> distrustful.get("k"), "certification path");

    TestCertificate own = TestCertificate.selfSigned(directory, "stranger");
    Store store = open(own, null);
    awaitFailure(() -> store.get("k"), "etcd at " + secure.getAuthority());
    TestCertificate issued = authority.issue(USER, TestCertificate.RSA);
    Files.copy(issued.certificateFile(), own.certificateFile(), REPLACE_EXISTING);
    Files.writeString(own.keyFile(), issued.traditionalKey());
    assertWorks(store);

    TestCertificate nobody = authority.issue("nobody", TestCertificate.EC);
    Store unknown = open(nobody, null);
    awaitFailure(() -> unknown.get("k"), "permission denied");
    assertWorks(open(nobody, new EtcdUser(USER, password)));
  }

  @Test
  void aPasswordWorksBeforeAndAfterEtcdAsksForItAndMayBeChanged() throws IOException {
    start();
    Store store = open(null, new EtcdUser(USER, password));
    assertWorks(store);
    etcd.post("/v3/auth/enable", "{}");
    assertWorks(store);
    store.compact(new RetryingStoreClient(store).put("k", "v")).join();

    asRoot("/v3/auth/user/changepw", Map.of("name", USER, "password", "second"));
    awaitFailure(() -> store.get("k"), "refuses the user or the password");
    RecordingWatcher refused = new RecordingWatcher();
    store.watch("k", 1, refused);
    assertThat(refused.awaitBreak()).startsWith("etcd at").doesNotContain(PASSWORD.strip());
    Files.writeString(password, "second");
    assertWorks(store);

    etcd.kill(0);
    etcd.restart(0);
    assertWorks(store);

    Files.writeString(password, "one\ntwo\n");
    assertThatThrownBy(() -> open(null, new EtcdUser(USER, password)))
        .hasMessage(password + " must hold etcd's password, on one line");
  }

  @Test
  void aTokenThatExpiresCostsNoCommitAndNoWatch() {
    TestCertificate signer = authority.issue("jwt", TestCertificate.EC);
    start("--auth-token=jwt,sign-method=ES256,ttl=3s,priv-key=" + traditionalKeyFile(signer));
    etcd.post("/v3/auth/enable", "{}");
    Store store = open(null, new EtcdUser(USER, password));
    long first = new RetryingStoreClient(store).put("k", "v");
    RecordingWatcher watch = RecordingWatcher.until(store, "k", first - 1, first);

    // A token that is younger than the store's, so that etcd refuses both once it refuses this.
    String witness = rootToken();
    List<CommitResult> results = new ArrayList<>();
    eventually()
        .until(
            () -> {
              results.add(store.commit(putting("k", "v")).join());
              return isRefused(witness);
            });
    long last = new RetryingStoreClient(store).put("k", "v");
    watch.awaitRevisionOrBreak(last);

    // A stalled machine may cost a call, and nothing else may.
    assertThat(results)
        .filteredOn(result -> !(result instanceof CommitResult.Committed))
        .allMatch(result -> result.toString().contains("no answer in time"));
    assertThat(watch.causes).allMatch(cause -> cause.contains("no answer in time"));
    assertWorks(store);
  }

  @Test
  void setUpAsTheGuidesSayEtcdTakesTwiceItsQuotaFromAUserWhoMayNotCompact() {
    Path root = Path.of(System.getProperty("fenceline.root"));
    for (String guide : List.of("etcd.md", "security.md", "helm.md")) {
      assertThat(root.resolve("docs/guides/" + guide)).content().contains(AUTO_COMPACTION);
    }
    assertThat(root.resolve("docs/guides/install.md"))
        .content()
        .contains("ETCD_AUTO_COMPACTION_MODE=periodic", "ETCD_AUTO_COMPACTION_RETENTION=5m");
    start((AUTO_COMPACTION.replace("5m", "200ms") + " --quota-backend-bytes=4000000").split(" "));
    etcd.post("/v3/auth/enable", "{}");
    Store store = open(null, new EtcdUser(USER, password));
    RetryingStoreClient client = new RetryingStoreClient(store);

    for (int round = 0; round < 10; round++) {
      long before = client.put("k", "v");
      for (int write = 0; write < 16; write++) {
        client.put("k", "x".repeat(50_000));
      }
      awaitFailure(() -> store.scan("", null, 1, before), "compacted");
    }
    assertThat(client.put("k", "v")).isPositive();
    eventually()
        .until(() -> examine(store, client.put("k", "v")), space -> !space.has(STORE_UNCOMPACTED));
  }

  @Test
  void anEtcdThatNobodyCompactsIsNoticedLongBeforeItIsFullWithoutRoot() {
    start("--quota-backend-bytes=4000000");
    etcd.post("/v3/auth/enable", "{}");
    Store store = open(null, new EtcdUser(USER, password));
    RetryingStoreClient client = new RetryingStoreClient(store);
    assertThat(examine(store, client.put("k", "v")).attention()).isEmpty();

    for (int write = 0; write < 48; write++) {
      client.put("k", "x".repeat(50_000));
    }
    StoreSpace space =
        eventually()
            .until(
                () -> examine(store, client.put("k", "v")),
                found -> found.has(STORE_FILLING) && found.has(STORE_UNCOMPACTED));
    assertThat(space.quotaRatio()).isBetween(0.6, 0.99);

    eventually()
        .until(
            () -> store.commit(putting("k", "x".repeat(200_000))).join().toString(),
            result -> result.contains("NOSPACE"));
    eventually()
        .untilAsserted(
            () -> {
              StoreLayout.Status status =
                  store.layout().join().orElseThrow().endpoints().get(0).status();
              assertThat(status).isNotNull();
              assertThat(status.alarms()).containsExactly("NOSPACE");
              assertThat(status.leads()).isTrue();
              assertThat(status.version()).startsWith("3.");
            });
  }

  private static StoreSpace examine(Store store, long revision) {
    StoreSpaceMonitor monitor = new StoreSpaceMonitor(store, Duration.ZERO, 20);
    return eventually()
        .until(
            () -> {
              monitor.poll(Duration.ZERO, revision);
              return monitor.space();
            },
            Objects::nonNull);
  }

  private void start(String... more) {
    TestCertificate server = authority.issue("etcd", TestCertificate.EC);
    List<String> flags = new ArrayList<>(List.of(more));
    flags.addAll(
        List.of(
            "--cert-file=" + server.certificateFile(),
            "--key-file=" + server.keyFile(),
            "--bcrypt-cost=4"));
    etcd = running.add(EtcdCluster.startWithTls(secure, flags.toArray(String[]::new)));
    post("/v3/auth/user/add", Map.of("name", "root", "password", "root"));
    post("/v3/auth/user/grant", Map.of("user", "root", "role", "root"));
    post("/v3/auth/user/add", Map.of("name", USER, "password", PASSWORD));
    post("/v3/auth/role/add", Map.of("name", USER));
    Map<String, String> prefix =
        Map.of("permType", "READWRITE", "key", base64("/p/"), "range_end", base64("/p0"));
    post("/v3/auth/role/grant", Map.of("name", USER, "perm", prefix));
    post("/v3/auth/user/grant", Map.of("user", USER, "role", USER));
  }

  private Store open(TestCertificate own, EtcdUser user) {
    Path ca = authority.certificateFile();
    EtcdTls tls =
        own == null
            ? new EtcdTls(ca, null, null)
            : new EtcdTls(ca, own.certificateFile(), own.keyFile());
    return running.add(new EtcdStore(List.of(secure), "/p/", tls, user));
  }

  private static void assertWorks(Store store) {
    long revision = new RetryingStoreClient(store).put("k", "v");
    assertThat(new RetryingStoreClient(store).scan("", null, 1000, 0).entries()).isNotEmpty();
    assertThat(RecordingWatcher.until(store, "", revision - 1, revision).changes())
        .anyMatch(change -> change.key().equals("k"));
  }

  private String post(String path, Map<String, ?> body, String... headers) {
    return etcd.post(path, Json.MAPPER.writeValueAsString(body), headers);
  }

  private void asRoot(String path, Map<String, ?> body) {
    post(path, body, "Authorization", rootToken());
  }

  private String rootToken() {
    String reply = post("/v3/auth/authenticate", Map.of("name", "root", "password", "root"));
    return Json.MAPPER.readTree(reply).path("token").asString();
  }

  private boolean isRefused(String token) {
    try {
      post("/v3/kv/range", Map.of("key", base64("k")), "Authorization", token);
      return false;
    } catch (UncheckedIOException e) {
      return e.getMessage().contains("invalid auth token");
    }
  }

  private Path traditionalKeyFile(TestCertificate certificate) {
    try {
      return Files.writeString(directory.resolve("traditional.key"), certificate.traditionalKey());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }
}
