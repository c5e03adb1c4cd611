package io.fenceline.lab.install;

import static io.fenceline.lab.install.Helm.CHART;
import static io.fenceline.lab.install.Helm.EXAMPLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.lab.support.Workspace;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.kubernetes.KubeApiServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/**
 * Installs the chart on a real API server, in a namespace at the restricted level. The real
 * StatefulSet controller makes the Pod, and {@link Pod} runs it.
 */
@Timeout(600)
class ChartInstallTest {
  private static final String CORE = "/api/v1/namespaces/sre/";
  private static final String MONITORING = "/apis/monitoring.coreos.com/v1/namespaces/sre/";

  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      sites:
        dc1: {node: witness, targets: [{name: db, driver: exec, with: {command: db, args: [dc1]}}]}
        dc2: {node: witness, targets: [{name: db, driver: exec, with: {command: db, args: [dc2]}}]}
      """;

  /** A device at rest, which answers only if its secret can be read. */
  private static final String PROGRAM =
      """
      #!/bin/sh
      grep -q open /run/fenceline/secrets/db-password || exit 1
      case "$1 $2" in
        "check dc1") echo '{"state":"NOT_FENCED"}' ;;
        "check dc2") echo '{"state":"FENCED","durable":true}' ;;
        ready*) exit 3 ;;
      esac
      """;

  /** The repository is on a volume, since the pod has no network but its own loopback. */
  private static final String LOCAL_PLANS =
      """
      git: {repo: /srv/plans}
      drivers: {secrets: [fenceline-devices], programs: [fenceline-programs]}
      extraVolumes: [{name: plans, persistentVolumeClaim: {claimName: plans}}]
      extraVolumeMounts: [{name: plans, mountPath: /srv/plans, readOnly: true}]
      """;

  private static final String BARE = "node: witness\nimage: {repository: fenceline}\n";

  @TempDir static Path shared;
  private static KubeApiServer cluster;
  private static Helm helm;
  private static Workspace workspace;

  @TempDir Path directory;

  @BeforeAll
  static void startTheCluster() throws Exception {
    helm = new Helm(shared);
    helm.run("version").succeeded();
    cluster = new KubeApiServer(shared, Map.of(), "nobody");
    cluster.startController("statefulset");
    cluster.create(
        "/api/v1/namespaces",
        "{apiVersion: v1, kind: Namespace, metadata: {name: sre, labels:"
            + " {pod-security.kubernetes.io/enforce: restricted}}}");
    defineWithoutASchema("ServiceMonitor", "servicemonitors");
    defineWithoutASchema("PrometheusRule", "prometheusrules");
    workspace = new Workspace(TestFiles.directory(shared.resolve("workspace")));
    workspace.repository().commit("erp", PLAN);
    createTheExamplesSecrets();
  }

  @AfterAll
  static void stopTheCluster() throws IOException {
    if (cluster != null) {
      cluster.close();
    }
  }

  @Test
  void theManualsExampleIsAdmittedAndItsNodeServes() {
    install(
        "witness",
        LOCAL_PLANS
            + """
            etcd: {endpoints: ["https://127.0.0.1:2379"]}
            log: {format: json}
            notify:
              url: {secret: pager, key: url}
              signingKey: {secret: pager, key: key}
              events: [ALL]
            serviceMonitor:
              enabled: true
              token: {secret: prometheus, key: token}
              ca: {configMap: fenceline-ca, key: ca.crt}
            """,
        "--values=" + EXAMPLE);
    JsonNode admitted = awaitPod("witness", any -> true);
    assertThatTheNamespaceWouldRefuseMore(admitted);

    try (Pod pod = new Pod(cluster, admitted, directory)) {
      start(pod);
      assertThat(pod.probe("livenessProbe")).as("alive without quorum").isEqualTo(200);
      assertThat(pod.probe("readinessProbe")).isEqualTo(503);

      Path certificate = shared.resolve("tls.crt");
      startEtcd(
          pod,
          "https",
          "--cert-file=" + certificate,
          "--key-file=" + shared.resolve("tls.key"),
          "--trusted-ca-file=" + certificate,
          "--client-cert-auth");
      pod.await("ready", () -> pod.probe("readinessProbe") == 200);
      awaitThePlan(pod, "https", workspace.token());
      assertThat(scrape(pod)).containsPattern("fenceline_quorum.* 1");
      assertThat(pod.log().lines()).isNotEmpty().allMatch(line -> line.startsWith("{"));
    }
  }

  @Test
  void theRulesAndTheDashboardArriveUnchanged() {
    install(
        "rules",
        "{prometheusRule: {enabled: true, labels: {team: sre}}, dashboard: {enabled: true}}",
        "--values=" + EXAMPLE);
    JsonNode rules = cluster.get(MONITORING + "prometheusrules/fenceline-rules");
    assertThat(rules.at("/metadata/labels/team").asString()).isEqualTo("sre");
    assertThat(rules.path("spec"))
        .isNotEmpty()
        .isEqualTo(YAMLMapper.shared().readTree(CHART.resolve("files/alerts.yaml")));
    JsonNode dashboard = cluster.get(CORE + "configmaps/fenceline-rules-dashboard");
    assertThat(dashboard.at("/data/fenceline.json").asString())
        .isEqualTo(TestFiles.read(CHART.resolve("files/dashboard.json")));
  }

  @Test
  void aChangedSettingReplacesAPodThatWasNeverReadyAndKeepsItsVolume() {
    String release = "1." + "long".repeat(12);
    String name = "1-" + "long".repeat(10);
    install(release, "{}", "--values=" + EXAMPLE);
    JsonNode before = awaitPod(name, any -> true).at("/metadata/uid");
    String claim = CORE + "persistentvolumeclaims/data-fenceline-" + name + "-0";
    JsonNode volume = cluster.get(claim).path("metadata");

    install(release, "settings: {poll_seconds: 1}", "--values=" + EXAMPLE);
    awaitPod(name, pod -> !pod.at("/metadata/uid").equals(before));
    helm.run("uninstall", release, "--namespace=sre").succeeded();
    assertThat(cluster.get(claim).path("metadata")).isEqualTo(volume);
    assertThat(volume.has("ownerReferences")).as("anything that would collect it").isFalse();
  }

  @Test
  @Tag("long")
  void aTrialNeedsNoEtcdCertificateOrToken() throws IOException {
    String notes =
        install(
            "trial", BARE + LOCAL_PLANS + "etcd: {embedded: true}\napi: {allowPlainHttp: true}");
    assertThat(notes).contains("cat /var/lib/fenceline/node/admin.token");
    try (Pod pod = new Pod(cluster, awaitPod("trial", any -> true), directory)) {
      start(pod);
      awaitThePlan(pod, "http", Files.readString(pod.volume("data").resolve("node/admin.token")));
    }
  }

  @Test
  @Tag("long")
  void aNodeLogsInToEtcdWithAPassword() {
    create("Secret", "etcd-login", Map.of("password", "open sesame"));
    install(
        "login",
        BARE
            + LOCAL_PLANS
            + """
            api: {allowPlainHttp: true}
            etcd:
              {endpoints: ["http://127.0.0.1:2379"], user: root,
               password: {secret: etcd-login, key: password}}
            """);
    try (Pod pod = new Pod(cluster, awaitPod("login", any -> true), directory)) {
      startEtcd(pod, "http");
      String auth = "http://127.0.0.1:2379/v3/auth/";
      String user = "{\"name\": \"root\", \"password\": \"open sesame\"}";
      await()
          .atMost(Duration.ofMinutes(2))
          .until(() -> pod.curl(auth + "user/add", "-d", user).contains("header"));
      pod.curl(auth + "user/grant", "-d", "{\"user\": \"root\", \"role\": \"root\"}");
      assertThat(pod.curl(auth + "enable", "-d", "{}")).contains("header");
      start(pod);
      pod.await("ready", () -> pod.probe("readinessProbe") == 200);
    }
  }

  private String install(String release, String values, String... earlier) {
    Path file = TestFiles.write(directory.resolve("values.yaml"), values);
    return helm.run(
            "upgrade", "--install", release, CHART, "--namespace=sre", List.of(earlier), "-f", file)
        .succeeded();
  }

  private static JsonNode awaitPod(String name, Predicate<JsonNode> wanted) {
    return await()
        .atMost(Duration.ofMinutes(2))
        .ignoreException(AssertionError.class)
        .until(() -> cluster.get(CORE + "pods/fenceline-" + name + "-0"), wanted);
  }

  private static void assertThatTheNamespaceWouldRefuseMore(JsonNode admitted) {
    ObjectNode pod = (ObjectNode) admitted.deepCopy();
    pod.putObject("metadata").put("name", "laxer");
    pod.withObject("/spec/securityContext").remove("seccompProfile");
    assertThatThrownBy(() -> cluster.create(CORE + "pods?dryRun=All", pod.toString()))
        .hasMessageContaining("violates PodSecurity");
  }

  private static void start(Pod pod) {
    FinishedProcess.in(workspace.repository().path(), "cp", "-R", ".", pod.volume("plans"))
        .succeeded();
    pod.start();
    pod.await("started", () -> pod.probe("startupProbe") == 200);
  }

  private void startEtcd(Pod pod, String scheme, String... flags) {
    pod.beside(
        "etcd.log",
        Services.program("etcd", "etcd-server"),
        "--data-dir=" + directory.resolve("etcd"),
        "--listen-client-urls=" + scheme + "://127.0.0.1:2379",
        "--advertise-client-urls=" + scheme + "://127.0.0.1:2379",
        List.of(flags));
  }

  private static void awaitThePlan(Pod pod, String scheme, String token) {
    String url = scheme + "://127.0.0.1:" + pod.port("api") + Api.PLANS + "erp";
    Path authority = shared.resolve("tls.crt");
    pod.await(
        "the plan is active",
        () ->
            pod.curl("--cacert", authority, "--oauth2-bearer", token.strip(), url)
                .contains("\"state\":\"ACTIVE\""));
  }

  /** As the ServiceMonitor tells Prometheus to. */
  private static String scrape(Pod pod) {
    JsonNode monitor = cluster.get(MONITORING + "servicemonitors/fenceline-witness").path("spec");
    JsonNode service = cluster.get(CORE + "services/fenceline-witness");
    assertThat(service.at("/metadata/labels").properties())
        .containsAll(monitor.at("/selector/matchLabels").properties());
    JsonNode endpoint = monitor.at("/endpoints/0");
    assertThat(endpoint.path("port")).isEqualTo(service.at("/spec/ports/0/name"));
    assertThat(endpoint.at("/authorization/credentials/name").asString()).isEqualTo("prometheus");
    assertThat(endpoint.at("/tlsConfig/ca/configMap/name").asString()).isEqualTo("fenceline-ca");
    return pod.curl(
        List.of("--cacert", shared.resolve("tls.crt"), "--oauth2-bearer", workspace.token()),
        List.of(
            "--connect-to",
            "::127.0.0.1:" + pod.port(service.at("/spec/ports/0/targetPort").asString())),
        endpoint.path("scheme").asString()
            + "://"
            + endpoint.at("/tlsConfig/serverName").asString()
            + endpoint.path("path").asString());
  }

  /** One certificate is the authority, the API's, etcd's and its client's. */
  private static void createTheExamplesSecrets() {
    String request =
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=fenceline"
            + " -addext subjectAltName=IP:127.0.0.1,DNS:fenceline-witness.sre.svc"
            + " -keyout tls.key -out tls.crt";
    FinishedProcess.in(
            shared, Services.program("openssl", "openssl"), List.of(request.split(" ", -1)))
        .succeeded();
    String certificate = TestFiles.read(shared.resolve("tls.crt"));
    Map<String, String> pair =
        Map.of("tls.crt", certificate, "tls.key", TestFiles.read(shared.resolve("tls.key")));
    create("Secret", "fenceline-tls", pair);
    create("Secret", "fenceline-etcd", pair);
    create("Secret", "fenceline-git", Map.of("token", "unused"));
    create("Secret", "fenceline-devices", Map.of("db-password", "open"));
    create(
        "Secret",
        "fenceline-tokens",
        Map.of("tokens", TestFiles.read(workspace.root().resolve("tokens"))));
    create("Secret", "pager", Map.of("url", "https://127.0.0.1:8443/", "key", "k".repeat(32)));
    create("ConfigMap", "fenceline-ca", Map.of("ca.crt", certificate));
    create("ConfigMap", "fenceline-programs", Map.of("db", PROGRAM));
  }

  private static void create(String kind, String name, Map<String, String> data) {
    boolean secret = kind.equals("Secret");
    cluster.create(
        CORE + (secret ? "secrets" : "configmaps"),
        "{apiVersion: v1, kind: %s, metadata: {name: %s}, %s: %s}"
            .formatted(
                kind,
                name,
                secret ? "stringData" : "data",
                JsonMapper.shared().writeValueAsString(data)));
  }

  /** Stands in for one of the Prometheus Operator's kinds. */
  private static void defineWithoutASchema(String kind, String plural) {
    cluster.create(
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        """
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: %2$s.monitoring.coreos.com}
        spec:
          group: monitoring.coreos.com
          scope: Namespaced
          names: {kind: %1$s, plural: %2$s}
          versions:
            - {name: v1, served: true, storage: true,
               schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
        """
            .formatted(kind, plural));
    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreException(AssertionError.class)
        .until(() -> cluster.send("GET", "/apis/monitoring.coreos.com/v1", "").contains(plural));
  }
}
