package io.fenceline.drivers.kubernetes;

import static io.fenceline.driver.FenceState.FENCED;
import static io.fenceline.driver.FenceState.NOT_FENCED;
import static io.fenceline.driver.FenceState.UNKNOWN;
import static io.fenceline.driver.Outcome.Kind.DONE;
import static io.fenceline.driver.Outcome.Kind.FAILED;
import static io.fenceline.driver.Reading.Qualifier.MISCONFIGURED;
import static io.fenceline.drivers.kubernetes.TestCluster.APPS;
import static io.fenceline.drivers.kubernetes.TestCluster.LONG_AGO;
import static io.fenceline.drivers.kubernetes.TestCluster.POLICIES;
import static io.fenceline.drivers.kubernetes.TestCluster.STATEFUL_SET;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Call;
import io.fenceline.driver.Device;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.kubernetes.KubernetesClient.KubernetesEndpoint;
import io.fenceline.drivers.kubernetes.KubernetesWorkload.WorkloadName;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Everything that needs the API server, in one class so that it starts once. */
class KubernetesTest {
  private static final String SHIELD = POLICIES + "/orders-shield";
  private static final Map<String, Object> AS_SHIELD = Map.of("network_policy", "orders-shield");
  private static final Perimeter PERIMETER =
      new Perimeter(
          List.of(5432),
          List.of("192.0.2.0/25", "2001:db8:1::/48"),
          List.of("192.0.2.64/26"),
          List.of());

  private static TestCluster cluster;

  @BeforeAll
  static void start(@TempDir Path directory) throws Exception {
    cluster = new TestCluster(directory);
  }

  @AfterAll
  static void stop() throws IOException {
    if (cluster != null) {
      cluster.close();
    }
  }

  @BeforeEach
  void reset() {
    cluster.reset();
  }

  private static Call call(long generation, @Nullable Perimeter perimeter) {
    return new Call("erp", "dc1", "db", generation, TestHost.call().deadline(), null, perimeter);
  }

  private static void assertWarns(Reading reading, String... obstacles) {
    assertThat(reading.state()).as("%s", reading).isEqualTo(NOT_FENCED);
    assertThat(reading.detail()).contains("a fence could not be proven: ").contains(obstacles);
  }

  @Nested
  class Scaling {
    private final Fence fence = cluster.open(Map.of());

    @Test
    void aFenceWaitsForTheControllerThePodAndAHeartbeatAndUnfencingRestoresTheReplicas() {
      cluster.startPod("orders-0", "orders", "n1");
      cluster.startPod("web-0", "web", "n1");
      assertThat(check().state()).isEqualTo(NOT_FENCED);

      CompletableFuture<Outcome> fencing =
          CompletableFuture.supplyAsync(() -> fence.fence(call(7, null)));
      TestCluster.eventually().until(() -> cluster.replicas(STATEFUL_SET) == 0);
      assertThat(check().state()).isEqualTo(NOT_FENCED);
      cluster.removePod("orders-0");
      assertUnknown("controllers have not finished");
      cluster.observe(STATEFUL_SET);
      assertUnknown("n1 has sent no heartbeat");
      assertThat(fencing).isNotDone();
      TestCluster.eventually()
          .until(
              () -> {
                cluster.heartbeat("n1");
                return fencing.isDone();
              });

      assertThat(fencing.join().kind()).isEqualTo(DONE);
      assertThat(check().durable()).isTrue();
      cluster.send("DELETE", TestCluster.NODES + "/n1", "");
      assertThat(check().state()).as("once the emptied node has left").isEqualTo(FENCED);
      assertThat(fence.unfence(call(8, null)).kind()).isEqualTo(DONE);
      assertThat(cluster.replicas(STATEFUL_SET)).isEqualTo(3);
    }

    @Test
    void aPodOnAnUnreachableNodeIsNotProvenGoneByDeletingItOrItsNode() {
      cluster.startPod("orders-0", "orders", "n1");
      cluster.setReady("n1", "Unknown", LONG_AGO);

      assertThat(fence.fence(call(7, null)).kind()).isEqualTo(FAILED);
      cluster.observe(STATEFUL_SET);

      assertUnknown("n1 is not Ready");
      cluster.removePod("orders-0");
      assertUnknown("n1 is not Ready");
      cluster.send("DELETE", TestCluster.NODES + "/n1", "");
      assertUnknown("n1 is gone");
      cluster.patch(STATEFUL_SET, "{'metadata': {'annotations': {'fenceline.io/nodes': null}}}");
      assertThat(check().state()).isEqualTo(FENCED);
    }

    @Test
    void anyNodeThatMayHaveHadAPodNobodySawMustBeReady() {
      cluster.scale(STATEFUL_SET, 0);
      cluster.setReady("n2", "Unknown", LONG_AGO);

      assertUnknown("n2 is not Ready");
      assertThat(check(Map.of("node_labels", List.of("pool=n1"))).state()).isEqualTo(FENCED);
      assertThat(check(Map.of("node_labels", List.of("pool=typo"))).state()).isEqualTo(UNKNOWN);
      assertThat(check(Map.of("nodes", List.of("n1"))).state()).isEqualTo(FENCED);
      cluster.setReady(
          "n2", "True", Instant.now().plusSeconds(600).truncatedTo(ChronoUnit.SECONDS).toString());
      assertUnknown("n2 has been Ready for less");
      cluster.send("DELETE", TestCluster.NODES + "/n2", "");
      assertThat(check(Map.of("nodes", List.of("n1", "n2"))).detail()).contains("n2 is gone");
    }

    @Test
    void anUnfenceForgetsOnlyTheNodesThatAreReadyAndHaveReported() {
      cluster.startPod("orders-0", "orders", "n1");
      cluster.startPod("orders-1", "orders", "n2");
      cluster.setReady("n2", "Unknown", LONG_AGO);
      assertThat(fence.fence(call(7, null)).kind()).isEqualTo(FAILED);

      assertThat(notedAfterUnfencing(8)).containsOnlyKeys("n1", "n2");
      cluster.heartbeat("n1");
      cluster.heartbeat("n2");
      assertThat(notedAfterUnfencing(9)).containsOnlyKeys("n2");
      cluster.setReady("n2", "True", LONG_AGO);
      assertThat(notedAfterUnfencing(10)).isEmpty();

      cluster.removePod("orders-0");
      cluster.removePod("orders-1");
      cluster.send("DELETE", TestCluster.NODES + "/n1", "");
      cluster.scale(STATEFUL_SET, 0);
      assertThat(fence.fence(call(11, null)).kind()).as("once n1 is replaced").isEqualTo(DONE);
    }

    @Test
    void aRunningWorkloadSaysWhatWouldSpoilTheProof() {
      String owner =
          "{'metadata': {'ownerReferences': [{'apiVersion': 'example.com/v1', 'kind': 'Op', 'name': 'x', 'uid': '1', 'controller': true}]}}";
      cluster.startPod("orders-0", "orders", "n1");
      assertThat(check().detail()).endsWith("is scaled to 3");

      assertWarns(check(Map.of("nodes", List.of("n1", "typo"))), "node typo is gone");
      assertWarns(check(Map.of("node_labels", List.of("pool=typo"))), "no node was found");
      cluster.send("DELETE", TestCluster.LEASES + "/n1", "");
      cluster.create(
          TestCluster.AUTOSCALERS,
          "{metadata: {name: h}, spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: orders}}}");
      cluster.patch(TestCluster.AUTOSCALERS + "/h", owner);
      assertWarns(check(), "the autoscaler h", "n1 has no lease");
      cluster.patch(STATEFUL_SET, owner);
      assertWarns(check(), "its owner, Op x");
      cluster.patch(
          STATEFUL_SET, "{'spec': {'template': {'spec': {'terminationGracePeriodSeconds': 0}}}}");
      assertWarns(check(), "terminationGracePeriodSeconds");
    }

    @Test
    void missingPermissionsAreNamedWhileItRunsAndDoNotStopAnUnfence() {
      String rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/shop/";
      String deployment = APPS + "/deployments/orders";
      cluster.create(
          rbac + "roles",
          "{metadata: {name: narrow}, rules: [{apiGroups: ['', apps], resources: [pods, deployments], verbs: [get, list, patch]}]}");
      cluster.create(
          rbac + "rolebindings",
          "{metadata: {name: narrow}, roleRef: {kind: Role, name: narrow}, subjects: [{kind: User, name: narrow}]}");
      TestCluster.eventually()
          .until(
              () ->
                  cluster
                          .exchange(TestCluster.NARROW_TOKEN, "GET", TestCluster.PODS, "")
                          .statusCode()
                      == 200);
      cluster.createWorkload("deployments", 1);
      cluster.startPod("orders-0", "orders", "n1");
      TestHost host = cluster.host();
      host.store("token", TestCluster.NARROW_TOKEN);
      Fence narrow =
          (Fence)
              new KubernetesDriver()
                  .open(new Settings(cluster.settings(Map.of("kind", "Deployment"))), host);

      assertWarns(
          narrow.check(call(7, null)),
          "403",
          "nodes",
          "leases",
          "horizontalpodautoscalers",
          "replicasets");

      cluster.patch(
          deployment,
          "{'spec': {'replicas': 0}, 'metadata': {'annotations': {'fenceline.io/nodes': '{\\'n1\\': \\'\\'}'}}}");
      assertThat(narrow.unfence(call(8, null)).kind()).isEqualTo(DONE);
      assertThat(cluster.replicas(deployment)).isOne();
      assertThat(GenerationAnnotation.annotation(cluster.get(deployment), KubernetesWorkload.NODES))
          .contains("n1");
    }

    @Test
    void aNodeOnALaterPageCounts() {
      cluster.scale(STATEFUL_SET, 0);
      String ready =
          "status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '"
              + LONG_AGO
              + "'}]}";
      IntStream.range(0, 100)
          .parallel()
          .forEach(
              i ->
                  cluster.create(
                      TestCluster.NODES, "{metadata: {name: a" + i + "}, " + ready + "}"));
      cluster.setReady("n2", "False", LONG_AGO);

      assertUnknown("n2 is not Ready");
    }

    @Test
    void anEvictedPodOnAReadyNodeIsNoObstacle() {
      cluster.scale(STATEFUL_SET, 0);
      cluster.startPod("orders-0", "orders", "n1");
      cluster.patch(TestCluster.PODS + "/orders-0/status", "{'status': {'phase': 'Failed'}}");

      assertThat(check().state()).isEqualTo(FENCED);
    }

    @Test
    void aDeploymentIsFencedOnlyOnceItsReplicaSetsAreEmptied() {
      Map<String, Object> deployment = Map.of("kind", "Deployment", "replicas", 2);
      cluster.createWorkload("deployments", 1);
      cluster.createWorkload("replicasets", 1);

      CompletableFuture<Outcome> fencing =
          CompletableFuture.supplyAsync(() -> cluster.open(deployment).fence(call(7, null)));
      TestCluster.eventually().until(() -> cluster.replicas(APPS + "/deployments/orders") == 0);
      cluster.observe(APPS + "/deployments/orders");
      assertThat(check(deployment).state()).isEqualTo(UNKNOWN);
      cluster.scale(APPS + "/replicasets/orders", 0);

      assertThat(fencing.join().kind()).isEqualTo(DONE);
      assertThat(check(deployment).state()).isEqualTo(FENCED);
      cluster.open(deployment).unfence(call(8, null));
      assertThat(cluster.replicas(APPS + "/deployments/orders")).isEqualTo(2);
    }

    @Test
    void aMissingWorkloadIsNeverFenced() {
      Fence missing = cluster.open(Map.of("kind", "Deployment"));

      assertThat(missing.check(call(7, null)).detail()).contains("404");
      assertThat(missing.fence(call(7, null)).kind()).isEqualTo(FAILED);
      assertThat(check(Map.of("name", "odrers")).qualifier()).isEqualTo(MISCONFIGURED);
      assertThat(check(Map.of("namespace", "shpo")).qualifier()).isEqualTo(MISCONFIGURED);
    }

    @Test
    void whatMayScaleItBackSpoilsTheProof() {
      String owner =
          "[{'apiVersion': 'example.com/v1', 'kind': 'Op', 'name': 'x', 'uid': '1', 'controller': true}]";
      cluster.scale(STATEFUL_SET, 0);
      cluster.create(
          TestCluster.AUTOSCALERS,
          "{metadata: {name: h}, spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: orders}}}");
      assertThat(check().state()).as("a plain autoscaler leaves zero alone").isEqualTo(FENCED);

      cluster.patch(
          TestCluster.AUTOSCALERS + "/h", "{'metadata': {'ownerReferences': " + owner + "}}");
      assertUnknown("the autoscaler h");
      cluster.patch(STATEFUL_SET, "{'metadata': {'ownerReferences': " + owner + "}}");
      assertUnknown("its owner, Op x");
      assertThat(check(Map.of("nothing_scales_it_back", true)).state()).isEqualTo(FENCED);
      cluster.scale(STATEFUL_SET, 1);
      assertThat(check(Map.of("nothing_scales_it_back", true)).state()).isEqualTo(NOT_FENCED);
    }

    @Test
    void podsWithNoGracePeriodProveNothingByVanishing() {
      cluster.patch(
          STATEFUL_SET, "{'spec': {'template': {'spec': {'terminationGracePeriodSeconds': 0}}}}");
      cluster.scale(STATEFUL_SET, 0);

      assertUnknown("terminationGracePeriodSeconds");
    }

    @Test
    void itNeverScalesDownWhatWouldLoseItsVolumes() {
      cluster.patch(
          STATEFUL_SET,
          "{'spec': {'persistentVolumeClaimRetentionPolicy': {'whenScaled': 'Delete'}}}");

      assertThat(fence.fence(call(7, null)).detail()).contains("would delete its volumes");
      assertThat(cluster.replicas(STATEFUL_SET)).isEqualTo(3);
    }

    @Test
    void aLateCallIsRefused() {
      cluster.scale(STATEFUL_SET, 0);
      assertThat(fence.fence(call(7, null)).kind()).isEqualTo(DONE);

      assertThat(fence.unfence(call(6, null)).detail()).contains("is late");
      assertThat(fence.unfence(call(7, null)).kind()).isEqualTo(FAILED);
      assertThat(cluster.replicas(STATEFUL_SET)).isZero();
      assertThat(fence.unfence(call(8, null)).kind()).isEqualTo(DONE);
      assertThat(fence.fence(call(7, null)).detail()).contains("is late");
      assertThat(cluster.replicas(STATEFUL_SET)).isOne();
    }

    @Test
    void aWriteThatWasOvertakenAfterItsReadDoesNotLand() {
      KubernetesClient paused =
          new KubernetesEndpoint(new Settings(cluster.settings(Map.of())), cluster.host())
              .clientFor(call(6, null));
      ObjectNode patch = GenerationAnnotation.conditionalPatch(paused.get(STATEFUL_SET));
      patch.withObject("/spec").put("replicas", 0);
      fence.unfence(call(7, null));

      assertThat(paused.write("PATCH", STATEFUL_SET, patch)).isFalse();
      assertThat(cluster.replicas(STATEFUL_SET)).isEqualTo(3);
    }

    @Test
    void itLogsInByCertificateAndProvesNothingWithAWrongTokenOrAuthority() throws IOException {
      cluster.scale(STATEFUL_SET, 0);
      TestHost host = cluster.host();
      Map<String, Object> byCertificate =
          cluster.settings(
              Map.of(
                  "client_certificate",
                  host.store("crt", cluster.read("client.crt")),
                  "client_key",
                  host.store("key", cluster.read("client.key"))));
      byCertificate.remove("token");
      Device byToken = new KubernetesDriver().open(new Settings(cluster.settings(Map.of())), host);

      assertThat(
              new KubernetesDriver()
                  .open(new Settings(byCertificate), host)
                  .check(call(7, null))
                  .state())
          .isEqualTo(FENCED);
      host.store("token", "a-wrong-token");
      assertThat(byToken.check(call(7, null)).detail())
          .contains("401")
          .doesNotContain("a-wrong-token");
      host.store("ca", cluster.read("client.crt"));
      assertThat(byToken.check(call(7, null)).detail()).contains("not trusted");
    }

    @Test
    void asAShieldItScalesNothing() {
      assertThat(fence.fence(call(7, PERIMETER)).kind()).isEqualTo(FAILED);
      assertThat(cluster.replicas(STATEFUL_SET)).isEqualTo(3);
    }

    private Map<String, String> notedAfterUnfencing(long generation) {
      assertThat(fence.unfence(call(generation, null)).kind()).isEqualTo(DONE);
      WorkloadName name = WorkloadName.of(new Settings(cluster.settings(Map.of())));
      return new KubernetesWorkload(name, cluster.get(STATEFUL_SET)).notedNodes();
    }

    private void assertUnknown(String why) {
      Reading reading = check();
      assertThat(reading.state()).as("%s", reading).isEqualTo(UNKNOWN);
      assertThat(reading.detail()).contains(why);
    }

    private Reading check() {
      return check(Map.of());
    }

    /** By a new device each time, as after a restart of the node. */
    private Reading check(Map<String, Object> changes) {
      return cluster.open(changes).check(call(7, null));
    }
  }

  @Nested
  class Shielding {
    private final Fence shield = cluster.open(AS_SHIELD);

    @Test
    void itAllowsAllButTheOtherSitesOnTheGuardedPort() {
      assertThat(check().state()).isEqualTo(NOT_FENCED);

      assertThat(raise().kind()).isEqualTo(DONE);

      assertThat(check().state()).isEqualTo(FENCED);
      assertThat(cluster.get(SHIELD).at("/spec/ingress"))
          .isEqualTo(
              JsonMapper.shared()
                  .readTree(
                      """
              [{"ports": [{"protocol": "TCP", "port": 1, "endPort": 5431}, {"protocol": "TCP", "port": 5433, "endPort": 65535}]},
               {"ports": [{"protocol": "TCP", "port": 5432}], "from": [
                 {"namespaceSelector": {}},
                 {"ipBlock": {"cidr": "0.0.0.0/0", "except": ["192.0.2.0/26"]}},
                 {"ipBlock": {"cidr": "::/0", "except": ["2001:db8:1::/48"]}}]},
               {"ports": [{"protocol": "UDP"}, {"protocol": "SCTP"}]}]
              """));
      assertThat(shield.unfence(call(7, PERIMETER)).kind()).isEqualTo(DONE);
      assertThat(check().state()).isEqualTo(NOT_FENCED);
      assertThat(shield.fence(call(6, PERIMETER)).detail()).contains("is late");
    }

    @Test
    void aShieldOnEveryPortSparesItsAllowances() {
      Call call =
          call(
              7,
              new Perimeter(
                  List.of(),
                  List.of("0.0.0.0/0"),
                  List.of(),
                  List.of(new Perimeter.Allowance(List.of(), List.of(22)))));

      assertThat(shield.fence(call).kind()).isEqualTo(DONE);

      assertThat(shield.check(call).state()).isEqualTo(FENCED);
      assertThat(cluster.get(SHIELD).at("/spec/ingress/1").toString())
          .isEqualTo("{\"ports\":[{\"protocol\":\"TCP\",\"port\":22}]}");
      assertThat(cluster.get(SHIELD).at("/spec/ingress/0").toString()).doesNotContain("0.0.0.0/0");
    }

    @Test
    void itOpensNothingThatAnotherPolicyCloses() {
      raise();
      other("{podSelector: {}, policyTypes: [Ingress]}");
      assertThat(check().state()).isEqualTo(UNKNOWN);

      assertThat(raise().kind()).isEqualTo(DONE);

      assertThat(cluster.get(SHIELD).path("spec").has("ingress")).isFalse();
      assertThat(check().state()).isEqualTo(FENCED);
    }

    @Test
    void podsOnTheHostsNetworkCannotBeShielded() {
      raise();
      cluster.patch(STATEFUL_SET, "{'spec': {'template': {'spec': {'hostNetwork': true}}}}");

      assertThat(check().isMisconfigured()).isTrue();
      assertThat(raise().detail()).contains("hostNetwork");
    }

    @Test
    void anotherPolicysAllowanceDefeatsIt() {
      other(
          "{podSelector: {matchLabels: {app: orders}}, ingress: [{from: [{ipBlock: {cidr: 192.0.2.0/24}}]}]}");

      assertThat(raise().kind()).isEqualTo(FAILED);
      assertThat(check().state()).isEqualTo(UNKNOWN);
      assertThat(check().detail()).contains("NetworkPolicy other lets the other sites in");
    }

    @Test
    void policiesForOtherPodsOrForEgressDoNotMatter() {
      other("{podSelector: {matchLabels: {role: web}}, ingress: [{}]}");
      cluster.create(
          POLICIES, "{metadata: {name: out}, spec: {podSelector: {}, policyTypes: [Egress]}}");

      assertThat(raise().kind()).isEqualTo(DONE);
      assertThat(cluster.get(SHIELD).path("spec").has("ingress")).isTrue();
    }

    @Test
    void itRefusesWhereOnlySomePodsAreIsolated() {
      other("{podSelector: {matchLabels: {statefulset.kubernetes.io/pod-name: orders-0}}}");

      assertThat(raise().detail()).contains("only some of the pods");
      assertThat(check().state()).isEqualTo(NOT_FENCED);
    }

    @Test
    void itLeavesSomebodyElsesPolicyAloneAndIsNoFence() {
      assertThat(shield.fence(call(7, null)).kind()).isEqualTo(FAILED);
      cluster.create(POLICIES, "{metadata: {name: orders-shield}, spec: {podSelector: {}}}");
      JsonNode before = cluster.get(SHIELD);

      assertThat(raise().kind()).isEqualTo(FAILED);
      assertThat(shield.unfence(call(7, PERIMETER)).kind()).isEqualTo(FAILED);
      assertThat(cluster.get(SHIELD)).isEqualTo(before);
    }

    private void other(String spec) {
      cluster.create(POLICIES, "{metadata: {name: other}, spec: " + spec + "}");
    }

    private Outcome raise() {
      return shield.fence(call(7, PERIMETER));
    }

    private Reading check() {
      return shield.check(call(7, PERIMETER));
    }
  }

  @Nested
  class FenceConformance extends ClusterConformance {
    FenceConformance() {
      super(cluster, Map.of());
    }

    @Test
    @Tag("long")
    void aRunningWorkloadReadsNotFencedEvenIfListingNodesHangs() {
      ignoredPath = TestCluster.NODES;
      Call call = KubernetesTest.call(7, null);

      assertWarns(driver().open(new Settings(settings()), cluster.host()).check(call), "no answer");
      assertThat(call.deadline().expired()).isFalse();
    }

    @Override
    protected boolean isEngaged() {
      return cluster.replicas(STATEFUL_SET) == 0;
    }
  }

  @Nested
  @Tag("long")
  class ShieldConformance extends ClusterConformance {
    ShieldConformance() {
      super(cluster, AS_SHIELD);
    }

    @Override
    protected Optional<Perimeter> perimeter() {
      return Optional.of(PERIMETER);
    }

    @Override
    protected boolean isEngaged() {
      return cluster.get(POLICIES).at("/items/0/spec").has("ingress");
    }
  }
}
