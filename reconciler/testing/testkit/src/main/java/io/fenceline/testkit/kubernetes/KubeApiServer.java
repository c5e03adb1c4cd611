package io.fenceline.testkit.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.fenceline.testkit.Services;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A real kube-apiserver on loopback, with its own etcd. No kubelet runs, and so no container. */
public final class KubeApiServer implements AutoCloseable {
  private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(2);
  private static final String ADMIN_TOKEN = "token-of-the-administrator";

  /** Kills the program when its input closes, however the JVM ends. */
  private static final String SUPERVISOR = "\"$@\" </dev/null & read -r _; kill -KILL $!; wait";

  private final int port = Services.freePort();
  private final List<Process> supervisors = new ArrayList<>();
  private final Path directory;
  private final EtcdCluster etcd;
  private final HttpClient http;

  /**
   * Leaves {@code server.crt}, and {@code client.crt} with {@code client.key}, in the directory.
   *
   * @param users the user of each token, beside the administrator
   * @param certifiedUser whom the client certificate names
   */
  public KubeApiServer(Path directory, Map<String, String> users, String certifiedUser)
      throws IOException, GeneralSecurityException {
    this.directory = directory;
    Path program = Services.fromCondaForge("kube-apiserver", "kubernetes");
    makeCertificate("server", "localhost");
    makeCertificate("client", certifiedUser);
    http = HttpClient.newBuilder().sslContext(trusting(directory.resolve("server.crt"))).build();
    List<String> tokens = new ArrayList<>(List.of(ADMIN_TOKEN + ",admin,1,system:masters"));
    users.forEach((token, user) -> tokens.add(token + "," + user + "," + (tokens.size() + 1)));
    Files.write(directory.resolve("tokens"), tokens);
    etcd = EtcdCluster.startInstalled();
    boolean started = false;
    try {
      launch(program, serverFlags());
      awaitReady();
      started = true;
    } finally {
      if (!started) {
        close();
      }
    }
  }

  public int port() {
    return port;
  }

  /** The administrator's. */
  public Path kubeconfig() throws IOException {
    return Files.writeString(
        directory.resolve("kubeconfig"),
        """
        apiVersion: v1
        kind: Config
        current-context: test
        contexts: [{name: test, context: {cluster: test, user: admin}}]
        clusters: [{name: test, cluster: {server: "https://127.0.0.1:%d", certificate-authority: server.crt}}]
        users: [{name: admin, user: {token: %s}}]
        """
            .formatted(port, ADMIN_TOKEN));
  }

  /** Starts one of Kubernetes' own controllers, such as {@code statefulset}, until the close. */
  public void startController(String name) throws IOException {
    launch(
        Services.fromCondaForge("kube-controller-manager", "kubernetes"),
        List.of(
            "--kubeconfig=" + kubeconfig(),
            "--controllers=" + name,
            "--leader-elect=false",
            "--secure-port=0",
            "--flex-volume-plugin-dir=plugins"));
  }

  public JsonNode get(String path) {
    return JsonMapper.shared().readTree(send("GET", path, ""));
  }

  public void create(String collection, String yaml) {
    // With a comment first, a document that starts with a brace is not taken for JSON.
    send("POST", collection, "#\n" + yaml);
  }

  /** A request by the administrator, which must succeed. */
  public String send(String method, String path, String body) {
    HttpResponse<String> response = exchange(ADMIN_TOKEN, method, path, body);
    if (response.statusCode() / 100 != 2) {
      throw new AssertionError(method + " " + path + ": " + response.body());
    }
    return response.body();
  }

  public HttpResponse<String> exchange(String token, String method, String path, String body) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("https://127.0.0.1:" + port + path))
            .timeout(WAIT_TIMEOUT)
            .header("Authorization", "Bearer " + token)
            .header(
                "Content-Type",
                method.equals("PATCH") ? "application/merge-patch+json" : "application/yaml")
            .method(method, HttpRequest.BodyPublishers.ofString(body))
            .build();
    return http.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
  }

  @Override
  public void close() throws IOException {
    try (etcd) {
      for (Process supervisor : supervisors) {
        supervisor.getOutputStream().close();
        supervisor.onExit().join();
      }
    }
  }

  private List<String> serverFlags() {
    return List.of(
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
  }

  private void launch(Path program, List<String> flags) throws IOException {
    ProcessBuilder builder = new ProcessBuilder("sh", "-c", SUPERVISOR, "sh", program.toString());
    builder.command().addAll(flags);
    builder.environment().clear();
    supervisors.add(
        builder
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve(program.getFileName() + ".log").toFile())
            .start());
  }

  private void awaitReady() {
    for (String path : List.of("/readyz", "/api/v1/namespaces/kube-node-lease")) {
      await()
          .atMost(WAIT_TIMEOUT)
          .pollInterval(Duration.ofMillis(25))
          .ignoreExceptions()
          .until(() -> exchange(ADMIN_TOKEN, "GET", path, "").statusCode() == 200);
    }
  }

  private void makeCertificate(String name, String commonName) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(Services.program("openssl", "openssl").toString());
    String arguments =
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=%s"
            + " -addext subjectAltName=IP:127.0.0.1 -keyout %s.key -out %s.crt";
    builder.command().addAll(List.of(arguments.formatted(commonName, name, name).split(" ", -1)));
    Process openssl = builder.directory(directory.toFile()).redirectErrorStream(true).start();
    String output = new String(openssl.getInputStream().readAllBytes(), UTF_8);
    if (openssl.onExit().join().exitValue() != 0) {
      throw new IOException("openssl failed: " + output);
    }
  }

  private static SSLContext trusting(Path certificate)
      throws IOException, GeneralSecurityException {
    KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
    trusted.load(null, null);
    try (InputStream pem = Files.newInputStream(certificate)) {
      trusted.setCertificateEntry(
          "server", CertificateFactory.getInstance("X.509").generateCertificate(pem));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(trusted);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }
}
