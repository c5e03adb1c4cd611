package io.fenceline.cli.e2e.node;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.CommandRun;
import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.server.http.ListenConfig;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.server.wiring.ServerConfig;
import io.fenceline.stores.etcd.EtcdUser;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.TestCertificate;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real node behind TLS and scoped tokens, used from the command line. */
class SecuredNodeTest {
  private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(2);

  @TempDir Path directory;
  private TestCluster cluster;
  private final Map<String, String> environment = new HashMap<>();

  @BeforeEach
  void create() throws Exception {
    cluster = new TestCluster(directory);
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void aTeamFailsItsOwnPlanOverByHttpsUntilItsTokenIsRevoked() throws Exception {
    cluster.commit(TestCluster.PLAN + "---\n" + cluster.planWithOwnDevices("payroll", "{}"), false);
    TestCertificate authority = TestCertificate.selfSigned(directory, "ca");
    serve(authority.issue("node", TestCertificate.EC));
    environment.put("FENCELINE_CA_FILE", authority.certificateFile().toString());
    String secret = token("create team --role operator --plans erp --expires 12h").out().strip();
    environment.put("FENCELINE_TOKEN", secret);

    awaitReady();
    assertThat(type("status").expect(Exit.DONE).out()).contains("erp").doesNotContain("payroll");
    for (String line :
        new String[] {
          "failover payroll --to dc2",
          "lease payroll --site dc1 --wait 3600",
          "evacuate dc1 --to dc2 --all"
        }) {
      assertThat(type(line).expect(Exit.COULD_NOT_RUN).err()).contains("team covers only erp");
    }
    type("failover erp --to dc2").expect(Exit.DONE);
    assertThat(type("report --since 1h").expect(Exit.DONE).out()).contains("erp", "team");

    assertThat(token("list").out()).containsPattern("team +operator +erp +expires 2");
    assertThat(Files.readString(directory.resolve("tokens"))).doesNotContain(secret);
    token("revoke team");
    assertThat(type("status").expect(Exit.COULD_NOT_RUN).err())
        .containsAnyOf("does not know the token", "team was revoked");
  }

  @Test
  void aRenewedCertificateIsServedOnceBothItsFilesAreThere() throws IOException {
    TestCertificate oldAuthority = TestCertificate.selfSigned(directory, "old-ca");
    TestCertificate newAuthority = TestCertificate.selfSigned(directory, "new-ca");
    TestCertificate served = oldAuthority.issue("served", TestCertificate.EC);
    TestCertificate renewed = newAuthority.issue("renewed", TestCertificate.EC);
    String url = serve(served);
    environment.put("FENCELINE_TOKEN", "unknown");
    String reached = "does not know the token";
    assertThat(complaint(oldAuthority)).contains(reached);
    assertThat(type("status").err()).contains("not trusted", "--ca-file");

    Files.copy(renewed.certificateFile(), served.certificateFile(), REPLACE_EXISTING);
    assertThat(complaint(oldAuthority)).contains(reached);
    Files.writeString(
        served.keyFile(), "\uFEFF# renewed\r\n" + renewed.traditionalKey().replace("\n", "\r\n"));
    assertThat(complaint(newAuthority)).contains(reached);
    assertThat(complaint(oldAuthority)).contains("not trusted");

    environment.put("FENCELINE_SERVER", url.replace("127.0.0.1", "localhost"));
    assertThat(complaint(newAuthority)).contains("certificate is refused", "localhost");
    environment.put("FENCELINE_SERVER", url.replace("https", "http"));
    assertThat(complaint(newAuthority)).contains("use https://");

    environment.put("FENCELINE_SERVER", url);
    Files.copy(newAuthority.expiredCopyOf(renewed), served.certificateFile(), REPLACE_EXISTING);
    await()
        .atMost(WAIT_TIMEOUT)
        .untilAsserted(() -> assertThat(complaint(newAuthority)).contains("has expired"));

    environment.put("FENCELINE_SERVER", cluster.start("plain").url().replace("http", "https"));
    assertThat(complaint(newAuthority)).contains("does not speak TLS");
  }

  @Test
  void theExampleHaproxyFindsTheOwnerOverTls() throws IOException {
    TestCertificate authority = TestCertificate.selfSigned(directory, "ca");
    URI node = URI.create(serve(authority.issue("node", TestCertificate.RSA)));
    Path log = directory.resolve("haproxy.log");
    Path example = Path.of(System.getProperty("fenceline.root"), "docs/examples/haproxy.cfg");
    ProcessBuilder builder =
        new ProcessBuilder(
                Services.program("haproxy", "haproxy").toString(), "-db", "-f", example.toString())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    Map<String, String> settings = builder.environment();
    settings.put("PLAN", "erp");
    settings.put("LISTEN", "127.0.0.1:" + Services.freePort());
    settings.put("NODE_CA_FILE", authority.certificateFile().toString());
    settings.put("FENCELINE_TOKEN", token("create proxy --role viewer --plans erp").out().strip());
    for (String site : List.of("DC1", "DC2")) {
      settings.put(site + "_DATABASE", "127.0.0.1:" + Services.freePort());
      settings.put(site + "_NODE", node.getAuthority());
    }
    settings.put("WITNESS_NODE", node.getAuthority());
    settings.put("CHECK_PORT", String.valueOf(Services.freePort()));
    environment.put("FENCELINE_CA_FILE", authority.certificateFile().toString());
    environment.put("FENCELINE_TOKEN", token("create operator --role operator").out().strip());
    awaitReady();

    Process haproxy = builder.start();
    try {
      // A server starts as up, so only one that comes back shows that a check has passed.
      awaitLog(log, "database/dc2 is DOWN");
      type("failover erp --to dc2").expect(Exit.DONE);
      awaitLog(log, "database/dc2 is UP, reason: Layer7 check passed");
    } finally {
      haproxy.destroyForcibly().onExit().join();
    }
  }

  @Test
  @Tag("long")
  void aNodeThatLogsInToEtcdOutlivesItsMemberAndANewPassword() throws IOException {
    Path password = Files.writeString(directory.resolve("password"), "wrong\n");
    try (EtcdCluster etcd = EtcdCluster.start(3)) {
      etcd.post("/v3/auth/user/add", "{\"name\":\"root\",\"password\":\"right\"}");
      etcd.post("/v3/auth/user/grant", "{\"user\":\"root\",\"role\":\"root\"}");
      etcd.post("/v3/auth/enable", "{}");
      try (NodeServer node =
          cluster.start(
              "n1",
              "--etcd=" + etcd.endpointList(),
              "--etcd-user=root",
              "--etcd-password-file=" + password)) {
        await()
            .atMost(WAIT_TIMEOUT)
            .untilAsserted(
                () ->
                    assertThat(cluster.runLine("status erp").err())
                        .contains("refuses the user or the password"));
        Files.writeString(password, "right\n");
        cluster.awaitReady();
        etcd.freeze(0);
        // The command may be sent while the members still elect a leader.
        await()
            .atMost(WAIT_TIMEOUT)
            .untilAsserted(
                () -> {
                  cluster.runLine("failover erp --to dc2");
                  CommandRun lease =
                      cluster.run("lease", "erp", "--site=dc2", "--server=" + node.url());
                  lease.expect(Exit.DONE);
                });
      }
    }
  }

  @Test
  void filesThatCannotServeStopTheStartAndAreNamed() {
    TestCertificate one = TestCertificate.selfSigned(directory, "one");
    TestCertificate other = TestCertificate.selfSigned(directory, "other");
    Map.of(
            new TestCertificate(one.certificateFile(), other.keyFile()),
            "other.key is not the key of the first certificate in " + one.certificateFile(),
            new TestCertificate(one.keyFile(), one.certificateFile()),
            "one.key does not hold PEM certificates",
            new TestCertificate(one.certificateFile(), one.certificateFile()),
            "one.crt does not hold an unencrypted PEM EC key",
            new TestCertificate(one.certificateFile(), directory.resolve("absent")),
            "absent: no such file")
        .forEach(
            (files, fault) -> assertThatThrownBy(() -> serve(files)).hasMessageContaining(fault));
  }

  /** Only the settings are made: nothing listens. */
  @ParameterizedTest
  @ValueSource(strings = {"0.0.0.0", "[::]", "192.0.2.1", "[2001:db8::1]"})
  void plainHttpOffLoopbackMustBeAskedFor(String host) {
    String listen = "--listen=" + host + ":8420";
    assertThatThrownBy(() -> config(listen)).hasMessageContaining("--allow-plain-http");
    assertThat(config(listen, "--allow-plain-http").listen().tls()).isNull();
    assertThat(config(listen, "--tls-cert=a", "--tls-key=b").listen().tls()).isNotNull();

    String etcd = "--etcd=http://127.0.0.1:2379,http://" + host + ":2379";
    String user = "--etcd-user=fenceline";
    String password = "--etcd-password-file=p";
    assertThatThrownBy(() -> config(etcd, user, password)).hasMessageContaining("unencrypted");
    assertThatThrownBy(() -> config(etcd))
        .hasMessageContainingAll("http://" + host + ":2379", "--etcd", "--allow-plain-http");
    assertThat(config(etcd, user, password, "--allow-plain-http").etcd().user()).isNotNull();
    assertThat(config(etcd.replace("http:", "https:"), user, password).etcd().user()).isNotNull();
  }

  /** Only the settings are made: nothing connects. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "--repo=http://192.0.2.1:3000/ops/plans.git",
        "--repo=HTTP://bot:hunter2@192.0.2.1:3000/ops/plans.git",
        "--repo=http://localhost/hunter2@192.0.2.1:3000/ops/plans.git",
        "--forge-url=http://192.0.2.1:3000/api/v1"
      })
  void plainHttpToGitOrTheForgeMustBeAskedFor(String flag) throws IOException {
    Path token = Files.writeString(directory.resolve("forge.token"), "hunter2");
    List<String> flags =
        new ArrayList<>(
            List.of("--forge=gitea", "--forge-token-file=" + token, "--forge-project=ops/plans"));
    flags.add(
        flag.startsWith("--repo")
            ? "--forge-url=https://192.0.2.1/api/v1"
            : "--repo=http://localhost:3000/ops/plans.git");
    Function<String, ServerConfig> with =
        more ->
            config(
                Stream.concat(flags.stream(), Stream.of(more.split(" ", -1)))
                    .toArray(String[]::new));

    assertThatThrownBy(() -> with.apply(flag))
        .hasMessageContainingAll(
            "://192.0.2.1:3000", flag.replaceFirst("=.*", ""), "--allow-plain-http")
        .hasMessageNotContaining("hunter2");
    assertThat(with.apply(flag + " --allow-plain-http").reviews().bot()).isNotNull();
    assertThat(with.apply(flag.replaceFirst("(?i)http:", "https:")).reviews().bot()).isNotNull();
    assertThat(with.apply(flag.replace("192.0.2.1", "[::1]")).reviews().bot()).isNotNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", "127.0.0.9", "[::1]", "localhost"})
  void plainHttpOnLoopbackNeedsNoFlag(String host) {
    ServerConfig config =
        config(
            "--listen=" + host + ":8420",
            "--etcd=http://" + host + ":2379",
            "--etcd-user=fenceline",
            "--etcd-password-file=p");
    assertThat(config.listen().tls()).isNull();
  }

  @Test
  void theConfigFileTakesTheSameSettings() throws IOException {
    String settings =
        """
        tls_cert: node.crt
        tls_key: node.key
        allow_plain_http: %s
        etcd: [http://192.0.2.1:2379]
        etcd_user: fenceline
        etcd_password_file: password
        """;
    Path file = Files.writeString(directory.resolve("node.yaml"), settings.formatted(true));
    ServerConfig config = config("--config=" + file);
    assertThat(config.listen().tls())
        .isEqualTo(
            new ListenConfig.Tls(directory.resolve("node.crt"), directory.resolve("node.key")));
    assertThat(config.etcd().user())
        .isEqualTo(new EtcdUser("fenceline", directory.resolve("password")));

    Files.writeString(file, settings.formatted(false));
    assertThatThrownBy(() -> config("--config=" + file)).hasMessageContaining("unencrypted");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--expires=2020-01-01", "--expires=soon", "--plans=", "--plans=*-db"})
  void aTokenWithABadLimitIsNotMade(String flag) {
    assertThat(
            type("token create x --role viewer --tokens " + directory.resolve("new") + " " + flag)
                .expect(Exit.COULD_NOT_RUN)
                .err())
        .hasLineCount(1)
        .contains(flag.replaceAll("--|=.*", ""));
    assertThat(directory.resolve("new")).doesNotExist();
  }

  private String serve(TestCertificate files) {
    String url =
        cluster
            .start("n1", "--tls-cert=" + files.certificateFile(), "--tls-key=" + files.keyFile())
            .url();
    environment.put("FENCELINE_SERVER", url);
    return url;
  }

  private void awaitReady() {
    await()
        .atMost(WAIT_TIMEOUT)
        .untilAsserted(() -> assertThat(type("status erp").out()).contains("Ready to fail over"));
  }

  private static void awaitLog(Path log, String text) {
    await().atMost(WAIT_TIMEOUT).untilAsserted(() -> assertThat(log).content().contains(text));
  }

  private ServerConfig config(String... flags) {
    return TestCluster.config(cluster.serveArguments("n1", flags));
  }

  private String complaint(TestCertificate authority) {
    return type("status --ca-file " + authority.certificateFile()).expect(Exit.COULD_NOT_RUN).err();
  }

  private CommandRun token(String line) {
    return type("token " + line + " --tokens " + directory.resolve("tokens")).expect(Exit.DONE);
  }

  private CommandRun type(String line) {
    return CommandRun.of(environment, line.split(" ", -1));
  }
}
