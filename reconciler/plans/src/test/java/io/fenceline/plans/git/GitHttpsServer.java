package io.fenceline.plans.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** Git's own http-backend behind TLS and basic authentication, on loopback. */
final class GitHttpsServer implements AutoCloseable {
  private static final String STORE_PASSWORD = "changeit";

  private final Path git = Services.program("git", "git");
  private final Path root;
  private final HttpsServer server;
  final List<String> paths = new CopyOnWriteArrayList<>();
  volatile String login = "";
  volatile boolean redirects;

  /** Makes a key for 127.0.0.1 in the folder, and returns its certificate's file. */
  static Path createKey(Path keys) throws IOException, GeneralSecurityException {
    TestRepo.run(
        keys,
        Path.of(System.getProperty("java.home"), "bin", "keytool"),
        "-genkeypair",
        "-alias",
        "git",
        "-keyalg",
        "EC",
        "-dname",
        "CN=git",
        "-ext",
        "san=ip:127.0.0.1",
        "-keystore",
        "git.p12",
        "-storepass",
        STORE_PASSWORD);
    String body =
        Base64.getMimeEncoder().encodeToString(store(keys).getCertificate("git").getEncoded());
    return Files.writeString(
        keys.resolve("ca.pem"),
        "-----BEGIN CERTIFICATE-----\n" + body + "\n-----END CERTIFICATE-----\n");
  }

  private static KeyStore store(Path keys) throws IOException, GeneralSecurityException {
    return KeyStore.getInstance(keys.resolve("git.p12").toFile(), STORE_PASSWORD.toCharArray());
  }

  GitHttpsServer(Path root, Path keys) throws IOException, GeneralSecurityException {
    this.root = root;
    KeyManagerFactory managers =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    managers.init(store(keys), STORE_PASSWORD.toCharArray());
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(managers.getKeyManagers(), null, null);
    server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(tls));
    server.createContext("/", this::handle);
    server.start();
  }

  String url(String userInfo) {
    return "https://" + userInfo + "127.0.0.1:" + server.getAddress().getPort() + "/repo";
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      paths.add(exchange.getRequestURI().getPath());
      String expected = "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8));
      if (redirects) {
        exchange.getResponseHeaders().add("Location", "/moved/info/refs?service=git-upload-pack");
        exchange.sendResponseHeaders(302, -1);
      } else if (expected.equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
        backend(exchange);
      } else {
        exchange.getResponseHeaders().add("WWW-Authenticate", "Basic realm=\"git\"");
        exchange.sendResponseHeaders(401, -1);
      }
    }
  }

  private void backend(HttpExchange exchange) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(git.toString(), "http-backend")
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    Map<String, String> cgi = builder.environment();
    cgi.putAll(
        Map.of(
            "GIT_PROJECT_ROOT",
            root.toString(),
            "GIT_HTTP_EXPORT_ALL",
            "1",
            "REQUEST_METHOD",
            exchange.getRequestMethod(),
            "PATH_INFO",
            exchange.getRequestURI().getPath(),
            "QUERY_STRING",
            Objects.requireNonNullElse(exchange.getRequestURI().getQuery(), "")));
    Map.of(
            "Content-Type",
            "CONTENT_TYPE",
            "Content-Encoding",
            "HTTP_CONTENT_ENCODING",
            "Git-Protocol",
            "GIT_PROTOCOL")
        .forEach(
            (header, variable) ->
                cgi.put(
                    variable,
                    Objects.requireNonNullElse(exchange.getRequestHeaders().getFirst(header), "")));
    Process process = builder.start();
    try (OutputStream request = process.getOutputStream()) {
      exchange.getRequestBody().transferTo(request);
    }
    String[] reply =
        new String(process.getInputStream().readAllBytes(), ISO_8859_1).split("\r\n\r\n", 2);
    reply[0]
        .lines()
        .map(line -> line.split(": ", 2))
        .forEach(header -> exchange.getResponseHeaders().add(header[0], header[1]));
    String status = exchange.getResponseHeaders().getFirst("Status");
    exchange.sendResponseHeaders(
        status == null ? 200 : Integer.parseInt(status.substring(0, 3)), 0);
    exchange.getResponseBody().write(reply[1].getBytes(ISO_8859_1));
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
