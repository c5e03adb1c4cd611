package io.fenceline.drivers.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Fence;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.testkit.kubernetes.KubeApiServer;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import tools.jackson.databind.JsonNode;

/**
 * A real kube-apiserver on loopback, with the role from the docs. Nothing else of a cluster runs: a
 * test plays the controllers and the kubelets, as an administrator.
 */
final class TestCluster implements AutoCloseable {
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

  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  final int port;
  final String ca;

  private final Path directory;
  private final KubeApiServer server;
  private final AtomicInteger heartbeats = new AtomicInteger();

  TestCluster(Path directory) throws Exception {
    this.directory = directory;
    String driver = "system:serviceaccount:shop:fenceline";
    server = new KubeApiServer(directory, Map.of(TOKEN, driver, NARROW_TOKEN, "narrow"), driver);
    port = server.port();
    ca = read("server.crt");
    boolean granted = false;
    try {
      grantTheDocumentedRole();
      granted = true;
    } finally {
      if (!granted) {
        close();
      }
    }
  }

  static ConditionFactory eventually() {
    return await().atMost(TIMEOUT).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(25));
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
    return server.get(path);
  }

  void create(String collection, String yaml) {
    server.create(collection, yaml);
  }

  void patch(String path, String singleQuotedJson) {
    send("PATCH", path, singleQuotedJson.replace('\'', '"'));
  }

  String send(String method, String path, String body) {
    return server.send(method, path, body);
  }

  @Override
  public void close() throws IOException {
    server.close();
  }

  HttpResponse<String> exchange(String token, String method, String path, String body) {
    return server.exchange(token, method, path, body);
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
}
