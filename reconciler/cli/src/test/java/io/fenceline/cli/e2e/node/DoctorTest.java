package io.fenceline.cli.e2e.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.CommandRun;
import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.standins.redfish.PowerSwitch;
import io.fenceline.standins.redfish.RedfishBmc;
import io.fenceline.standins.redfish.Vendor;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Real nodes and etcd, with stand-in BMCs and scripted workloads. */
class DoctorTest {
  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      sites:
        dc1:
          node: n1
          networks: [127.0.1.0/24]
          targets:
            - {name: db, driver: exec, with: {command: switch, args: [dc1, db]}}
            - {name: host, driver: redfish, with: {url: "%s", username: fence, password: {secret: bmc}}}
        dc2:
          node: n2
          networks: [127.0.2.0/24]
          targets:
            - {name: db, driver: exec, with: {command: switch, args: [dc2, db]}}
            - {name: dog, role: deadman, driver: exec, with: {command: switch, args: [dc2, dog], expires_seconds: 30}}
      """;

  @TempDir private Path directory;
  private final PowerSwitch power = PowerSwitch.unwired(true);

  @AutoClose
  private final RedfishBmc bmc =
      RedfishBmc.start(
          new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), "fence", "sesame", power);

  @Test
  void eachFaultOfAClusterIsFoundWithItsFixAndNoDeviceIsChanged() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.startAt(List.of("127.0.1.1", "127.0.2.1", "127.0.3.1"));
        TestCluster cluster = new TestCluster(directory)) {
      String plan = PLAN.formatted(bmc.url());
      cluster.commit(plan, false);
      Path second = Files.createDirectory(directory.resolve("second"));
      Files.writeString(directory.resolve("bmc"), "sesame");
      cluster.start("n1", "--etcd=" + etcd.endpointList(), "--secrets-dir=" + directory);

      awaitFinding(cluster, "NODE_SILENT", "node n2 has never sent a heartbeat");
      awaitFinding(cluster, "NO_OTHER_LEADER", "only node n1 may become the leader");

      cluster.start(
          "n2", "--etcd=" + etcd.endpointList(), "--secrets-dir=" + second, "--exec-dir=" + second);
      awaitFinding(cluster, "SECRET_MISSING", "on node n2, the secret bmc is not in");
      assertThat(cluster.runLine("doctor").expect(Exit.NO).out())
          .containsPattern("m\\d \\(leader\\) +3\\.\\d+\\.\\d+ +[\\d.]+ MiB +2048 MiB")
          .containsPattern(
              "ERROR PROGRAM_MISSING: on node n2, the program switch .*\n  plans: erp\n  fix: install")
          .containsOnlyOnce("PROGRAM_MISSING");

      Files.createSymbolicLink(second.resolve("switch"), directory.resolve("switch"));
      Files.createFile(second.resolve("dc2.db"));
      Files.writeString(second.resolve("bmc"), "not-sesame");
      JsonNode refused = awaitFinding(cluster, "DEVICE_FAILING", "node n2 cannot read dc1/host");
      assertThat(refused.path("mend").asString()).contains("node n1, which can");
      assertThat(refused.toString()).doesNotContain("sesame");

      Files.writeString(second.resolve("bmc"), "sesame");
      await()
          .atMost(Duration.ofMinutes(2))
          .untilAsserted(() -> cluster.runLine("doctor").expect(Exit.DONE));
      JsonNode well = cluster.runLine("doctor erp -o json").expect(Exit.DONE).json();
      assertThat(well.path("readings").asInt()).isEqualTo(5);
      assertThat(well.path("findings").findValuesAsString("code"))
          .contains("SWITCH_UNTRIED", "NO_START_GATE")
          .isSubsetOf("SWITCH_UNTRIED", "NO_START_GATE", "ETCD_VERSION");

      bmc.imitate(Vendor.DELL);
      assertThat(awaitFinding(cluster, "TRANSIENT_FENCE", "dc1/host").path("mend").asString())
          .contains("AcPwrRcvry to Off");
      cluster.runLine("doctor").expect(Exit.DONE);
      cluster.runLine("doctor --strict").expect(Exit.NO);

      bmc.goDark();
      awaitFinding(cluster, "DEVICE_SILENT", "node n1 gets no answer from dc1/host");

      cluster.commit(
          plan.replace("[127.0.2.0/24]", "[127.0.2.0/23]").replace("127.0.1.0/24", "192.0.2.0/24"),
          false);
      awaitFinding(cluster, "ETCD_PLACEMENT", "2 of etcd's 3 members (m1, m2) are at dc2");

      assertThat(bmc.patches() + bmc.resets()).isZero();
      assertThat(second.resolve("dc2.dog")).doesNotExist();

      etcd.kill(2);
      awaitFinding(cluster, "ETCD_MEMBER_DOWN", etcd.endpoints().get(2).getAuthority());
      etcd.kill(1);
      awaitFinding(cluster, "NO_QUORUM", "no device was tried");
      cluster.runLine("doctor").expect(Exit.NO);
    }
  }

  @Test
  void twoMembersAShortListOfThemAndAQuotaThatFills() throws Exception {
    try (EtcdCluster etcd =
            EtcdCluster.startAt(
                List.of("127.0.1.1", "127.0.2.1"),
                "--quota-backend-bytes=" + (4 << 20),
                "--backend-batch-limit=1");
        TestCluster cluster = new TestCluster(directory)) {
      cluster.start("n1", "--etcd=" + etcd.endpoints().get(0));
      awaitFinding(cluster, "ETCD_MEMBERS", "two voting members");
      awaitFinding(cluster, "ETCD_ENDPOINTS", "the member m1");
      assertThat(cluster.runLine("doctor").out()).doesNotContain("ETCD_QUOTA", "ETCD_ALARM");

      String ballast = "{\"key\":\"eA==\",\"value\":\"" + "A".repeat(200_000) + "\"}";
      assertThatThrownBy(
              () -> IntStream.range(0, 100).forEach(i -> etcd.post("/v3/kv/put", ballast)))
          .hasMessageContaining("database space exceeded");

      assertThat(awaitFinding(cluster, "ETCD_ALARM", "NOSPACE").path("mend").asString())
          .contains("alarm disarm");
      awaitFinding(cluster, "ETCD_QUOTA", "its quota is 4 MiB");
    }
  }

  @Test
  void manyPlansComeInPagesAndShareTheirFindings() throws Exception {
    try (TestCluster cluster = new TestCluster(directory)) {
      List<String> plans = new ArrayList<>();
      for (int i = 10; i < 30; i++) {
        plans.add(
            cluster
                .planWithOwnDevices("p" + i, "{half: h" + i / 20 + "}")
                .replace("command: switch", "command: absent"));
      }
      cluster.commit(String.join("---\n", plans), false);
      cluster.start("n1");
      cluster.awaitOutput("doctor", "80 readings of 20 plans");

      assertThat(cluster.runLine("doctor").expect(Exit.NO).out())
          .containsOnlyOnce("PROGRAM_MISSING")
          .containsOnlyOnce("WARNING EMBEDDED_STORE")
          .contains("plans: p10, p11, p12, p13, p14 and 15 more", "1 error and 1 warning");
      assertThat(cluster.runLine("doctor -l half=h1").out()).contains("plans: p20,", "of 10 plans");
      assertThat(cluster.runLine("doctor nosuch").expect(Exit.COULD_NOT_RUN).err())
          .contains("nosuch");
      assertThat(cluster.runLine("doctor -l half=h2").expect(Exit.COULD_NOT_RUN).err())
          .contains("half");
    }
  }

  private static JsonNode awaitFinding(TestCluster cluster, String code, String words) {
    AtomicReference<JsonNode> found = new AtomicReference<>();
    await()
        .atMost(Duration.ofMinutes(2))
        .untilAsserted(
            () -> {
              CommandRun run = cluster.runLine("doctor -o json");
              run.json()
                  .path("findings")
                  .valueStream()
                  .filter(one -> one.path("code").asString().equals(code))
                  .filter(one -> one.path("message").asString().contains(words))
                  .forEach(found::set);
              assertThat(found.get()).as("%s: %s, in %s", code, words, run).isNotNull();
            });
    assertThat(found.get().path("mend").asString()).isNotBlank();
    return found.get();
  }
}
