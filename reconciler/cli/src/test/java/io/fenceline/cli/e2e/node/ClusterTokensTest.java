package io.fenceline.cli.e2e.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiPath;
import io.fenceline.api.ApiResponse;
import io.fenceline.cli.command.CommandRun;
import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.model.access.TokenRole;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.TestCertificate;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Tokens on real nodes that have a tokens file each, and share a real etcd. */
@Timeout(300)
class ClusterTokensTest {
  private static final Duration WAIT = Duration.ofSeconds(60);

  @TempDir Path directory;
  private EtcdCluster etcd;
  private TestCluster cluster;
  private NodeServer first;
  private NodeServer second;

  @BeforeEach
  void start() throws Exception {
    etcd = EtcdCluster.startInstalled();
    cluster = new TestCluster(directory);
    Files.copy(directory.resolve("tokens"), fileOf("n1"));
    Files.copy(directory.resolve("tokens"), fileOf("n2"));
    first = startNode("n1", etcd.endpointList());
    second = startNode("n2", etcd.endpointList());
    cluster.awaitOutput("token list", "in the file of n1, n2");
  }

  @AfterEach
  void stop() {
    try {
      cluster.close();
    } finally {
      etcd.close();
    }
  }

  @Test
  void aTokenIsCreatedAndRevokedOnceForEveryNode() throws IOException {
    String secret = create("team --role operator --plans erp --expires 90d");
    awaitAccepted(second, secret);
    assertThat(at(second, cluster.token, "token list").out())
        .containsPattern("team +operator +erp +expires .* created by oncall");
    assertThat(at(second, cluster.token, "token create team --role admin").err())
        .contains("already a token named team");
    assertThat(at(second, secret, "token create mine --role admin").err())
        .contains("needs the role admin");

    assertThat(at(second, cluster.token, "token revoke team").expect(Exit.DONE).out())
        .contains("revoked on every node");
    awaitRevoked(first, secret);
    at(first, cluster.token, "token revoke team").expect(Exit.DONE);
    assertThat(at(first, cluster.token, "token revoke tema").err()).contains("no token named tema");
    awaitAccepted(second, create("team --role viewer"));

    // A token that only the other node's file has is revoked by its name too.
    String local = new TokenFile(fileOf("n2")).create("local", TokenRole.VIEWER);
    cluster.awaitOutput("token list", "local");
    assertThat(whoami(first, local)).contains("does not know the token");
    at(first, cluster.token, "token revoke local").expect(Exit.DONE);
    awaitRevoked(second, local);

    // A revocation in one node's file reaches the node whose file still has the token.
    cluster.runLine("token revoke oncall --tokens " + fileOf("n1")).expect(Exit.DONE);
    awaitRevoked(second, cluster.token);
    assertThat(Files.readString(fileOf("n2"))).contains("oncall admin");
  }

  @Test
  void aCutOffNodeUsesItsOwnCopyAndCatchesUpWhenItIsBack() {
    String leaked = create("leaked --role viewer");
    String kept = create("kept --role viewer");
    String late = create("late --role viewer");
    awaitAccepted(second, late);
    second.close();
    second = startNode("n2", "http://127.0.0.1:" + Services.freePort());
    awaitAccepted(second, kept);

    assertThat(at(first, cluster.token, "token revoke leaked").expect(Exit.DONE).out())
        .contains("node n2 is silent");
    assertThat(whoami(second, leaked)).isEqualTo("accepted");
    // The client must not go on to the node that has not heard.
    assertThat(
            CommandRun.of(
                    Map.of("FENCELINE_TOKEN", leaked),
                    "status",
                    "--server=" + first.url() + "," + second.url())
                .err())
        .contains("the token leaked was revoked");

    assertThat(at(second, cluster.token, "token revoke late").expect(Exit.COULD_NOT_RUN).err())
        .contains("late is revoked on node n2 only, and will be");
    assertThat(whoami(second, late)).contains("was revoked");
    assertThat(at(second, cluster.token, "token create more --role viewer").err())
        .contains("no token was created");

    second.close();
    second = startNode("n2", etcd.endpointList());
    awaitRevoked(second, leaked);
    awaitRevoked(first, late);
    assertThat(whoami(second, kept)).isEqualTo("accepted");
  }

  @Test
  void neitherAnOldSnapshotNorTheLossOfEveryCopyUndoesARevocation() {
    String leaked = create("leaked --role viewer");
    String inFile = new TokenFile(fileOf("n1")).create("in-file", TokenRole.VIEWER);
    cluster.awaitOutput("token list", "in-file");
    etcd.snapshot();
    cluster.runLine("token revoke leaked").expect(Exit.DONE);
    cluster.runLine("token revoke in-file").expect(Exit.DONE);
    String later = create("later --role viewer");
    Path backup = directory.resolve("state.backup");
    cluster.runLine("backup " + backup).expect(Exit.DONE);

    etcd.rewind();
    NodeServer added = cluster.start("n3", "--etcd=" + etcd.endpointList());
    awaitRevoked(added, leaked);
    awaitAccepted(added, later);

    NodeServer rebuilt = cluster.start("n4", "--tokens=" + fileOf("n1"));
    assertThat(whoami(rebuilt, inFile)).isEqualTo("accepted");
    await()
        .atMost(WAIT)
        .untilAsserted(
            () -> at(rebuilt, cluster.token, "restore --force " + backup).expect(Exit.DONE));
    awaitRevoked(rebuilt, inFile);
    assertThat(whoami(rebuilt, later)).contains("does not know the token");
  }

  @Test
  void theDoctorAndTheMetricsOfAnyNodeShowWhatIsAboutToExpire() throws IOException {
    create("soon --role viewer --expires 13d");
    create("far --role viewer --expires 15d");
    TestCertificate authority = TestCertificate.selfSigned(directory, "ca");
    TestCertificate served = authority.issue("n3", TestCertificate.EC);
    Path renewed = Files.copy(served.certificateFile(), directory.resolve("renewed.crt"));
    Files.copy(
        authority.expiredCopyOf(served),
        served.certificateFile(),
        StandardCopyOption.REPLACE_EXISTING);
    cluster.start(
        "n3",
        "--etcd=" + etcd.endpointList(),
        "--tls-cert=" + served.certificateFile(),
        "--tls-key=" + served.keyFile());

    cluster.awaitOutput(
        "doctor",
        "on node n3, the API's certificate (" + served.certificateFile() + ") expired at",
        "the token soon expires at");
    assertThat(cluster.metrics(first))
        .containsPattern(
            "fenceline_certificate_expiry_timestamp_seconds\\{node_name=\"n3\",.*use=\"API\"} 1\\.[0-9]+E9")
        .contains("fenceline_token_expiry_timestamp_seconds{token=\"soon\"}");

    Files.copy(renewed, served.certificateFile(), StandardCopyOption.REPLACE_EXISTING);
    cluster.runLine("token revoke soon").expect(Exit.DONE);
    await()
        .atMost(WAIT)
        .untilAsserted(
            () ->
                assertThat(cluster.runLine("doctor").out())
                    .contains("etcd")
                    .doesNotContain("expire"));
  }

  @Test
  void anEtcdMembersCertificateIsReportedUntilItIsRenewed() throws IOException {
    TestCertificate authority = TestCertificate.selfSigned(directory, "ca");
    TestCertificate served = authority.issue("etcd", TestCertificate.EC + " -days 5");
    URI url = URI.create("https://127.0.0.1:" + Services.freePort());
    Path gitAuthority = directory.resolve("not-there-yet.crt");
    try (EtcdCluster secure =
            EtcdCluster.startWithTls(
                url, "--cert-file=" + served.certificateFile(), "--key-file=" + served.keyFile());
        NodeServer node =
            cluster.start(
                "n3",
                "--etcd=" + url,
                "--etcd-ca-file=" + authority.certificateFile(),
                "--git-ca-file=" + gitAuthority)) {
      String warning =
          "as seen from node n3, the certificate of an etcd member (" + url + ") expires at";
      await()
          .atMost(WAIT)
          .untilAsserted(
              () -> assertThat(at(node, cluster.token, "doctor").out()).contains(warning));
      assertThat(cluster.metrics(node)).contains("use=\"ETCD_SERVER\"");

      authority.issue("etcd", TestCertificate.EC);
      Files.copy(
          authority.issue("git", TestCertificate.EC + " -days 5").certificateFile(), gitAuthority);
      await()
          .atMost(WAIT)
          .untilAsserted(
              () ->
                  assertThat(at(node, cluster.token, "doctor").out())
                      .contains("the certificate authority for Git")
                      .doesNotContain(warning));
    }
  }

  private Path fileOf(String node) {
    return directory.resolve(node + ".tokens");
  }

  private NodeServer startNode(String node, String endpoints) {
    return cluster.start(node, "--etcd=" + endpoints, "--tokens=" + fileOf(node));
  }

  private String create(String arguments) {
    return at(first, cluster.token, "token create " + arguments).expect(Exit.DONE).out().strip();
  }

  private static CommandRun at(NodeServer node, String token, String line) {
    return CommandRun.of(
        Map.of("FENCELINE_SERVER", node.url(), "FENCELINE_TOKEN", token), line.split(" ", -1));
  }

  private static String whoami(NodeServer node, String token) {
    ApiResponse response =
        new ApiClient(List.of(URI.create(node.url())), token).get(new ApiPath("/api/v1/whoami"));
    return response.isSuccess() ? "accepted" : response.detail();
  }

  private static void awaitAccepted(NodeServer node, String token) {
    await().atMost(WAIT).untilAsserted(() -> assertThat(whoami(node, token)).isEqualTo("accepted"));
  }

  private static void awaitRevoked(NodeServer node, String token) {
    await()
        .atMost(WAIT)
        .untilAsserted(() -> assertThat(whoami(node, token)).contains("was revoked"));
  }
}
