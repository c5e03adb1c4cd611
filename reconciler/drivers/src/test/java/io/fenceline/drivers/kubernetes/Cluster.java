package io.fenceline.drivers.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Fence;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.support.Tls;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * A real kube-apiserver on loopback, with the role from the docs. Nothing else of a cluster runs: a
 * test plays the controllers and the kubelets, as an administrator.
 */
final class Cluster implements AutoCloseable {
  static final String TOKEN = "token-of-the-driver";
  static final String NARROW_TOKEN = "token-of-a-user-with-no-role";
  static final String PODS = "/api/v1/namespaces/shop/pods";
  static final String NODES = "/api/v1/nodes";
  static final String LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";
  static final String APPS = "/apis/apps/v1/namespaces/shop";
  static final String STATEFUL_SET = APPS + "/statefulsets/orders";
  static final String AUTOSCALERS = "/apis/autoscaling/v2/namespaces/shop/horizontalpodautoscalers";
  static final String POLICIES = "/apis/networking.k8s.io/v1/namespaces/shop/networkpolicies";
  static final String LONG_AGO = "2020-01-01T00:00:00Z";

  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final String ADMIN_TOKEN = "token-of-the-administrator";

  /** Kills the server when its input closes, however the JVM ends. */
  private static final String SUPERVISOR = "\"$@\" </dev/null & read -r _; kill -KILL $!; wait";

  final int port = Services.freePort();
  final String ca;

  private final Path directory;
  private final EtcdCluster etcd;
  private final Process supervisor;
  private final HttpClient http;
  private final AtomicInteger heartbeats = new AtomicInteger();

  Cluster(Path directory) throws Exception {
    this.directory = directory;
    Path program = program();
    makeCertificate("server", "/CN=localhost");
    makeCertificate("client", "/CN=system:serviceaccount:shop:fenceline");
    ca = read("server.crt");
    http =
        HttpClient.newBuilder()
            .sslContext(
                new Tls(Optional.of(ca), Optional.empty(), Optional.empty(), Optional.empty())
                    .context())
            .build();
    Files.writeString(
        directory.resolve("tokens"),
        ADMIN_TOKEN
            + ",admin,1,system:masters\n"
            + NARROW_TOKEN
            + ",narrow,3\n"
            + TOKEN
            + ",system:serviceaccount:shop:fenceline,2\n");
    etcd = EtcdCluster.startInstalled();
    supervisor = launch(program);
    boolean started = false;
    try {
      awaitReady();
      grantTheDocumentedRole();
      started = true;
    } finally {
      if (!started) {
        close();
      }
    }
  }

  static ConditionFactory eventually() {
    return await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(25));
  }

  String read(String file) throws IOException {
    return Files.readString(directory.resolve(file));
  }

  /** The settings of the StatefulSet's fence, whose secrets are named ca and token. */
  Map<String, Object> settings(Map<String, Object> changes) {
    Map<String, Object> settings =
        new HashMap<>(
            Map.of(
                "url",
                "https://127.0.0.1:" + port,
                "ca",
                Map.of("secret", "ca"),
                "token",
                Map.of("secret", "token"),
                "connect_seconds",
                60,
                "namespace",
                "shop",
                "kind",
                "StatefulSet",
                "name",
                "orders"));
    settings.putAll(changes);
    return settings;
  }

  TestHost host() {
    TestHost host = new TestHost(directory);
    host.store("ca", ca);
    host.store("token", TOKEN);
    return host;
  }

  Fence open(Map<String, Object> changes) {
    return (Fence) new KubernetesDriver().open(new Settings(settings(changes)), host());
  }

  /** Leaves two Ready nodes, and a StatefulSet of three replicas with no pod. */
  void reset() {
    Stream.of(
            PODS,
            NODES,
            LEASES,
            APPS + "/statefulsets",
            APPS + "/deployments",
            APPS + "/replicasets",
            AUTOSCALERS,
            POLICIES)
        .forEach(collection -> send("DELETE", collection + "?gracePeriodSeconds=0", ""));
    for (String node : List.of("n1", "n2")) {
      create(NODES, "{metadata: {name: %s, labels: {pool: %s}}}".formatted(node, node));
      create(LEASES, "{metadata: {name: %s}}".formatted(node));
      setReady(node, "True", LONG_AGO);
      heartbeat(node);
    }
    createWorkload("statefulsets", 3);
  }

  void createWorkload(String resource, int replicas) {
    create(
        APPS + "/" + resource,
        """
        metadata: {name: orders, labels: {app: orders}}
        spec:
          replicas: %d
          selector: {matchLabels: {app: orders}, matchExpressions: [{key: tier, operator: NotIn, values: [web, job]}]}
          template: {metadata: {labels: {app: orders}}, spec: {containers: [{name: db, image: db}]}}
        """
            .formatted(replicas));
  }

  void startPod(String name, String app, String node) {
    create(
        PODS,
        "{metadata: {name: %s, labels: {app: %s}}, spec: {nodeName: %s, containers: [{name: db, image: db}]}}"
            .formatted(name, app, node));
  }

  /** As a kubelet does once the pod has stopped, or an operator by force. */
  void removePod(String name) {
    send("DELETE", PODS + "/" + name + "?gracePeriodSeconds=0", "");
  }

  void setReady(String node, String status, String since) {
    patch(
        NODES + "/" + node + "/status",
        "{'status': {'conditions': [{'type': 'Ready', 'status': '%s', 'lastTransitionTime': '%s'}]}}"
            .formatted(status, since));
  }

  void heartbeat(String node) {
    patch(
        LEASES + "/" + node,
        "{'spec': {'renewTime': '2020-01-01T00:00:00.%06dZ'}}"
            .formatted(heartbeats.incrementAndGet()));
  }

  /** As the object's controller does. */
  void observe(String path) {
    patch(
        path + "/status",
        "{'status': {'observedGeneration': %s}}".formatted(get(path).at("/metadata/generation")));
  }

  void scale(String path, int replicas) {
    patch(path, "{'spec': {'replicas': " + replicas + "}}");
    observe(path);
  }

  int replicas(String path) {
    return get(path).at("/spec/replicas").intValue();
  }

  JsonNode get(String path) {
    return JsonMapper.shared().readTree(send("GET", path, ""));
  }

  void create(String collection, String yaml) {
    // With a comment first, a document that starts with a brace is not taken for JSON.
    send("POST", collection, "#\n" + yaml);
  }

  void patch(String path, String singleQuotedJson) {
    send("PATCH", path, singleQuotedJson.replace('\'', '"'));
  }

  String send(String method, String path, String body) {
    HttpResponse<String> response = exchange(ADMIN_TOKEN, method, path, body);
    assertThat(response.statusCode())
        .as("%s %s: %s", method, path, response.body())
        .isBetween(200, 299);
    return response.body();
  }

  @Override
  public void close() throws IOException {
    supervisor.getOutputStream().close();
    supervisor.onExit().join();
    etcd.close();
  }

  HttpResponse<String> exchange(String token, String method, String path, String body) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("https://127.0.0.1:" + port + path))
            .timeout(PATIENCE)
            .header("Authorization", "Bearer " + token)
            .header(
                "Content-Type",
                method.equals("PATCH") ? "application/merge-patch+json" : "application/yaml")
            .method(method, HttpRequest.BodyPublishers.ofString(body))
            .build();
    return http.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
  }

  private Process launch(Path program) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(
            "sh",
            "-c",
            SUPERVISOR,
            "sh",
            program.toString(),
            "--etcd-servers=" + etcd.endpointList(),
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--secure-port=" + port,
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=192.0.2.0/24",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--client-ca-file=client.crt",
            "--token-auth-file=tokens",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://localhost",
            "--service-account-key-file=server.crt",
            "--service-account-signing-key-file=server.key",
            // No controller makes the default service account.
            "--disable-admission-plugins=ServiceAccount",
            "--enable-priority-and-fairness=false",
            "--watch-cache=false");
    builder.environment().clear();
    return builder
        .directory(directory.toFile())
        .redirectErrorStream(true)
        .redirectOutput(directory.resolve("log").toFile())
        .start();
  }

  private void awaitReady() {
    for (String path : List.of("/readyz", "/api/v1/namespaces/kube-node-lease")) {
      eventually()
          .ignoreExceptions()
          .until(() -> exchange(ADMIN_TOKEN, "GET", path, "").statusCode() == 200);
    }
  }

  private void grantTheDocumentedRole() throws IOException {
    create("/api/v1/namespaces", "{metadata: {name: shop}}");
    Path example =
        Path.of(System.getProperty("fenceline.root"), "docs/examples/kubernetes-rbac.yaml");
    for (String document : Files.readString(example).split("---\n", -1)) {
      Matcher head =
          Pattern.compile("kind: (\\w+)\nmetadata: \\{name: \\w+(?:, namespace: ([\\w-]+))?")
              .matcher(document);
      assertThat(head.find()).isTrue();
      String scope = head.group(2) == null ? "" : "namespaces/" + head.group(2) + "/";
      create(
          "/apis/rbac.authorization.k8s.io/v1/"
              + scope
              + head.group(1).toLowerCase(Locale.ROOT)
              + "s",
          document);
    }
    for (String path : List.of(PODS, NODES, LEASES + "/n1")) {
      eventually().until(() -> exchange(TOKEN, "GET", path, "").statusCode() != 403);
    }
  }

  private void makeCertificate(String name, String subject) throws Exception {
    Process openssl =
        new ProcessBuilder(
                Services.program("openssl", "openssl").toString(),
                "req",
                "-x509",
                "-newkey",
                "ec",
                "-pkeyopt",
                "ec_paramgen_curve:P-256",
                "-nodes",
                "-days",
                "2",
                "-subj",
                subject,
                "-addext",
                "subjectAltName=IP:127.0.0.1",
                "-keyout",
                name + ".key",
                "-out",
                name + ".crt")
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(openssl.getInputStream().readAllBytes(), UTF_8);
    assertThat(openssl.waitFor()).as(output).isZero();
  }

  /** On PATH, or where .ci/install puts it. */
  private static Path program() {
    String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    Path installed =
        Path.of(
            cache.isEmpty() ? System.getenv("HOME") + "/.cache" : cache,
            "fenceline/kubernetes/bin/kube-apiserver");
    return Services.find("kube-apiserver")
        .or(() -> Optional.of(installed).filter(Files::isExecutable))
        .orElseThrow(
            () ->
                Services.missing(
                    "kube-apiserver is not installed: put it on PATH, or run .ci/install with micromamba"));
  }
}
