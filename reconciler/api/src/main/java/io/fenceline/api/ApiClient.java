package io.fenceline.api;

import com.google.common.base.Throwables;
import io.fenceline.engine.store.Json;
import io.fenceline.support.TlsFiles;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateExpiredException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.KeyManager;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** Calls the API of whichever of several nodes can answer. */
public final class ApiClient {
  public static final String PLANS = "/api/v1/availability-plans";
  public static final String CLUSTER_STATUS = "/api/v1/status";

  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(5);

  /** Longer than a node waits for the leader. */
  private static final Duration COMMAND_TIMEOUT = Duration.ofSeconds(30);

  private static final Duration ARCHIVE_TIMEOUT = Duration.ofMinutes(2);
  private static final Duration UPLOAD_TIMEOUT = Duration.ofHours(1);
  private static final int OK = 200;
  private static final Set<Integer> TOKEN_REFUSED = Set.of(401, 403);
  private static final int MAX_PROBLEM_BYTES = 64 * 1024;

  private final HttpClient http;
  private final List<URI> servers;
  private final String token;

  public ApiClient(List<URI> servers, String token) {
    this(servers, token, null);
  }

  /** Trusts the authorities in a file, or without one the JVM's. */
  public ApiClient(List<URI> servers, String token, @Nullable Path caFile) {
    HttpClient.Builder builder =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(CONNECT_TIMEOUT);
    if (caFile != null) {
      builder.sslContext(TlsFiles.clientContext(caFile));
    } else if (servers.stream().allMatch(server -> "http".equals(server.getScheme()))) {
      // Left alone, the client reads all of the JVM's authorities, which takes longer than a
      // status.
      builder.sslContext(TlsFiles.context(new KeyManager[0], new TrustManager[0]));
    }
    this.http = builder.build();
    this.servers = new ArrayList<>(servers);
    this.token = token;
  }

  /** The path of a plan. Names hold nothing that a URL would need escaped. */
  public static String planPath(String plan) {
    return PLANS + "/" + plan;
  }

  /**
   * The first good answer, starting with the node that gave the last; failing that, the best of the
   * poor ones.
   *
   * @throws UserException if no node answers at all
   */
  public ApiResponse get(String path) {
    return get(path, READ_TIMEOUT);
  }

  /** As {@link #get(String)}, passing over a node that is silent for this long. */
  public ApiResponse get(String path, Duration timeout) {
    return query(server -> send(server, request(server, path).timeout(timeout).GET()));
  }

  /** As {@link #get(String)}, for a question that comes with an archive and changes nothing. */
  public ApiResponse query(String path, byte[] zip) {
    return query(
        server ->
            sendFile(
                server,
                request(server, path)
                    .timeout(ARCHIVE_TIMEOUT)
                    .header("Content-Type", "application/zip")
                    .POST(HttpRequest.BodyPublishers.ofByteArray(zip))));
  }

  /** As {@link #get(String)}, for a question that is a POST and changes nothing. */
  public ApiResponse query(String path) {
    return query(
        server ->
            send(
                server,
                request(server, path)
                    .timeout(COMMAND_TIMEOUT)
                    .POST(HttpRequest.BodyPublishers.noBody())));
  }

  private interface NodeCall {
    ApiResponse sendTo(URI server) throws IOException;
  }

  private ApiResponse query(NodeCall nodeCall) {
    List<ApiResponse> unusable = new ArrayList<>();
    List<String> failures = new ArrayList<>();
    for (URI server : servers()) {
      try {
        ApiResponse response = nodeCall.sendTo(server);
        if (!response.isWorthRetryingElsewhere()) {
          prefer(server);
          return response;
        }
        unusable.add(response);
      } catch (IOException e) {
        failures.add(server + ": " + reason(e));
      }
    }
    return unusable.stream()
        .max(Comparator.comparing(ApiResponse::isSuccess).thenComparing(ApiResponse::isServerError))
        .orElseThrow(
            () ->
                new UserException(
                    "no node answers (%s); name the nodes with --server URL,URL"
                        .formatted(String.join("; ", failures))));
  }

  /** Sends a command once, to one node. Trying another could carry it out twice. */
  public ApiResponse post(URI server, String path, Map<String, ?> body) throws IOException {
    return send(
        server,
        request(server, path)
            .timeout(COMMAND_TIMEOUT)
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofByteArray(Json.MAPPER.writeValueAsBytes(body))));
  }

  /** Sends a file once, to one node, and waits for as long as the largest may take. */
  public ApiResponse upload(URI server, String path, Path file) throws IOException {
    return sendFile(
        server,
        request(server, path)
            .timeout(UPLOAD_TIMEOUT)
            .header("Content-Type", "application/x-ndjson")
            .POST(HttpRequest.BodyPublishers.ofFile(file)));
  }

  /**
   * Saves a body in a file that exists, for as long as it keeps coming.
   *
   * @throws UserException if the node refuses
   */
  public void download(URI server, String path, Path file) throws IOException {
    CompletableFuture<HttpResponse<Path>> pending =
        http.sendAsync(
            request(server, path).build(),
            HttpResponse.BodyHandlers.ofFile(
                file, StandardOpenOption.WRITE, StandardOpenOption.TRUNCATE_EXISTING));
    long size = 0;
    while (true) {
      try {
        HttpResponse<Path> response = await(pending, COMMAND_TIMEOUT);
        if (response.statusCode() != OK) {
          try (InputStream body = Files.newInputStream(file)) {
            throw new UserException(
                answer(server, response, body.readNBytes(MAX_PROBLEM_BYTES)).detail());
          }
        }
        return;
      } catch (HttpTimeoutException e) {
        if (Files.size(file) == size) {
          pending.cancel(true);
          throw e;
        }
        size = Files.size(file);
      }
    }
  }

  /** The nodes, the one that answered last first. */
  public synchronized List<URI> servers() {
    return List.copyOf(servers);
  }

  private synchronized void prefer(URI server) {
    servers.remove(server);
    servers.add(0, server);
  }

  public static String reason(IOException cause) {
    if (cause instanceof HttpTimeoutException) {
      return "timed out";
    }
    List<Throwable> chain = Throwables.getCausalChain(cause);
    if (chain.stream().anyMatch(CertificateExpiredException.class::isInstance)) {
      return "its certificate has expired";
    } else if (chain.stream().anyMatch(GeneralSecurityException.class::isInstance)) {
      return UserException.reason(cause).contains("PKIX")
          ? "its certificate is not trusted; give its authority in --ca-file or FENCELINE_CA_FILE"
          : "its certificate is refused: " + UserException.reason(cause);
    } else if (UserException.reason(cause).contains("plaintext connection")) {
      return "it does not speak TLS; use http://, or start it with --tls-cert";
    }
    return cause instanceof ConnectException ? "cannot connect" : UserException.reason(cause);
  }

  private HttpRequest.Builder request(URI server, String path) {
    return HttpRequest.newBuilder(URI.create(server + path))
        .header("Authorization", "Bearer " + token);
  }

  /**
   * A node that refuses a token closes the connection unread, and its answer is lost to a sender
   * who is still writing. So it is asked again with no file, which it can only refuse.
   */
  private ApiResponse sendFile(URI server, HttpRequest.Builder request) throws IOException {
    try {
      return send(server, request);
    } catch (HttpTimeoutException | ConnectException e) {
      throw e;
    } catch (IOException cut) {
      try {
        ApiResponse bare =
            send(server, request.timeout(READ_TIMEOUT).POST(HttpRequest.BodyPublishers.noBody()));
        if (TOKEN_REFUSED.contains(bare.status())) {
          return bare;
        }
      } catch (IOException again) {
        cut.addSuppressed(again);
      }
      throw cut;
    }
  }

  private ApiResponse send(URI server, HttpRequest.Builder request) throws IOException {
    // The request's own time-out ends with the headers, and a node can freeze after those.
    HttpRequest built = request.build();
    HttpResponse<byte[]> response =
        await(
            http.sendAsync(built, HttpResponse.BodyHandlers.ofByteArray()),
            built.timeout().orElseThrow());
    return answer(server, response, response.body());
  }

  private static <T> T await(CompletableFuture<T> pending, Duration timeout) throws IOException {
    try {
      return pending.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      throw new HttpTimeoutException("timed out");
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }

  private static ApiResponse answer(URI server, HttpResponse<?> response, byte[] body)
      throws IOException {
    if (response.headers().firstValue("Content-Type").orElse("").contains("json")) {
      try {
        return new ApiResponse(server, response.statusCode(), Json.MAPPER.readTree(body));
      } catch (JacksonException e) {
        throw new IOException("its answer is not valid JSON", e);
      }
    }
    throw new IOException("status " + response.statusCode() + ", and not from a Fenceline node");
  }
}
