package io.fenceline.api;

import io.fenceline.engine.store.Json;
import io.fenceline.support.HttpSender;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * Calls the HTTP API for the command line. A call that changes nothing tries each node in turn. A
 * call that changes something goes once to one node, because trying another could do it twice.
 *
 * <p>The message of an {@link IOException} from this class is a reason that a user can be shown.
 */
public final class ApiClient {
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(5);

  /** Longer than a node waits for the leader. */
  private static final Duration COMMAND_TIMEOUT = Duration.ofSeconds(30);

  private static final Duration ARCHIVE_TIMEOUT = Duration.ofMinutes(2);
  private static final Duration UPLOAD_TIMEOUT = Duration.ofHours(1);
  private static final int MAX_RESPONSE_MEBIBYTES = 1024;
  private static final int MAX_PROBLEM_BYTES = 64 * 1024;

  private final HttpSender http;
  private final List<URI> servers;
  private final String token;

  public ApiClient(List<URI> servers, String token) {
    this(servers, token, null);
  }

  /** Trusts the authorities in a file, or without one the JVM's. */
  public ApiClient(List<URI> servers, String token, @Nullable Path caFile) {
    this.http =
        caFile == null && servers.stream().allMatch(server -> "http".equals(server.getScheme()))
            ? HttpSender.forPlainHttp(CONNECT_TIMEOUT)
            : new HttpSender(
                CONNECT_TIMEOUT, caFile, "give its authority in --ca-file or FENCELINE_CA_FILE");
    this.servers = new ArrayList<>(servers);
    this.token = token;
  }

  /**
   * Returns the first good response, starting with the node that gave the last one. If none is
   * good, it returns a stale one, or else a server error, or else a refusal of the token.
   *
   * @throws UserException if no node responds at all
   */
  public ApiResponse get(ApiPath path) {
    return get(path, READ_TIMEOUT);
  }

  /** As {@link #get(ApiPath)}, giving each node this long. */
  public ApiResponse get(ApiPath path, Duration timeout) {
    return tryEachNode(server -> send(server, request(server, path).build(), timeout));
  }

  /** As {@link #get(ApiPath)}, for a POST without a body that changes nothing. */
  public ApiResponse query(ApiPath path) {
    return tryEachNode(server -> post(server, path, new ApiRequest.Empty()));
  }

  /** As {@link #get(ApiPath)}, for a POST of an archive that changes nothing. */
  public ApiResponse query(ApiPath path, byte[] zip) {
    BodyPublisher body = BodyPublishers.ofByteArray(zip);
    return tryEachNode(server -> sendFile(server, path, "application/zip", body, ARCHIVE_TIMEOUT));
  }

  private interface NodeCall {
    ApiResponse sendTo(URI server) throws IOException;
  }

  private ApiResponse tryEachNode(NodeCall call) {
    List<ApiResponse> unusable = new ArrayList<>();
    List<String> failures = new ArrayList<>();
    for (URI server : servers()) {
      try {
        ApiResponse response = call.sendTo(server);
        if (!response.isWorthRetryingElsewhere()) {
          prefer(server);
          return response;
        }
        unusable.add(response);
      } catch (IOException e) {
        failures.add(server + ": " + e.getMessage());
      }
    }
    if (unusable.isEmpty()) {
      throw new UserException(
          "no node answers (%s); name the nodes with --server URL,URL"
              .formatted(String.join("; ", failures)));
    }
    return Collections.max(
        unusable,
        Comparator.comparing(ApiResponse::isSuccess).thenComparing(ApiResponse::isServerError));
  }

  /** Sends a request once, to one node. */
  public ApiResponse post(URI server, ApiPath path, ApiRequest body) throws IOException {
    BodyPublisher json = BodyPublishers.ofByteArray(Json.MAPPER.writeValueAsBytes(body));
    return send(server, postRequest(server, path, "application/json", json), COMMAND_TIMEOUT);
  }

  /** Sends a backup once, to one node, and waits for as long as the largest may take. */
  public ApiResponse upload(URI server, ApiPath path, Path file) throws IOException {
    return sendFile(
        server, path, "application/x-ndjson", BodyPublishers.ofFile(file), UPLOAD_TIMEOUT);
  }

  /**
   * Saves a response's body in a file that exists, for as long as it keeps coming.
   *
   * @throws UserException if the node refuses
   */
  public void download(URI server, ApiPath path, Path file) throws IOException {
    HttpResponse<Path> response =
        http.download(request(server, path).build(), file, COMMAND_TIMEOUT);
    if (response.statusCode() != 200) {
      try (InputStream body = Files.newInputStream(file)) {
        throw new UserException(
            parse(server, response, body.readNBytes(MAX_PROBLEM_BYTES)).detail());
      }
    }
  }

  /** The nodes, starting with the one that gave the last good response. */
  public synchronized List<URI> servers() {
    return List.copyOf(servers);
  }

  private synchronized void prefer(URI server) {
    servers.remove(server);
    servers.add(0, server);
  }

  /**
   * A node that refuses a token closes the connection without reading the body, so a client that is
   * still uploading sees a broken connection and not the refusal. In that case the request is
   * repeated with no body, which the node can only refuse, to learn whether the token was the
   * cause.
   */
  private ApiResponse sendFile(
      URI server, ApiPath path, String mediaType, BodyPublisher file, Duration timeout)
      throws IOException {
    try {
      return send(server, postRequest(server, path, mediaType, file), timeout);
    } catch (HttpSender.SendException failure) {
      if (failure.wasCutOff()) {
        try {
          ApiResponse probe =
              send(
                  server,
                  postRequest(server, path, mediaType, BodyPublishers.noBody()),
                  READ_TIMEOUT);
          if (probe.refusesToken()) {
            return probe;
          }
        } catch (IOException again) {
          failure.addSuppressed(again);
        }
      }
      throw failure;
    }
  }

  private HttpRequest.Builder request(URI server, ApiPath path) {
    return HttpRequest.newBuilder(URI.create(server + path.text()))
        .header("Authorization", "Bearer " + token);
  }

  private HttpRequest postRequest(URI server, ApiPath path, String mediaType, BodyPublisher body) {
    return request(server, path).header("Content-Type", mediaType).POST(body).build();
  }

  private ApiResponse send(URI server, HttpRequest request, Duration timeout) throws IOException {
    HttpResponse<byte[]> response = http.send(request, timeout, MAX_RESPONSE_MEBIBYTES);
    return parse(server, response, response.body());
  }

  private static ApiResponse parse(URI server, HttpResponse<?> response, byte[] body)
      throws IOException {
    if (!response.headers().firstValue("Content-Type").orElse("").contains("json")) {
      throw new IOException("status " + response.statusCode() + ", and not from a Fenceline node");
    }
    try {
      return new ApiResponse(server, response.statusCode(), Json.MAPPER.readTree(body));
    } catch (JacksonException e) {
      throw new IOException("its answer is not valid JSON", e);
    }
  }
}
