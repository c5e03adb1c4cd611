package io.fenceline.app.client;

import io.fenceline.app.support.Failure;
import io.fenceline.engine.records.Json;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import tools.jackson.core.JacksonException;

/** Calls the API of whichever of several nodes can answer. */
public final class ApiClient {
  static final String PLANS = "/api/v1/availability-plans";
  static final String CLUSTER = "/api/v1/status";

  private static final Duration CONNECT_WAIT = Duration.ofSeconds(2);
  private static final Duration READ_WAIT = Duration.ofSeconds(5);

  /** Longer than a node waits for the leader. */
  private static final Duration COMMAND_WAIT = Duration.ofSeconds(30);

  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(CONNECT_WAIT)
          .build();
  private final List<URI> servers;
  private final String token;

  public ApiClient(List<URI> servers, String token) {
    this.servers = new ArrayList<>(servers);
    this.token = token;
  }

  /** The path of a plan. Names hold nothing that a URL would need escaped. */
  public static String plan(String plan) {
    return PLANS + "/" + plan;
  }

  /**
   * The first good answer, starting with the node that gave the last; failing that, the best of the
   * poor ones.
   *
   * @throws Failure if no node answers at all
   */
  public Answer get(String path) {
    return get(path, READ_WAIT);
  }

  /** As {@link #get(String)}, passing over a node that is silent for this long. */
  Answer get(String path, Duration wait) {
    List<Answer> poor = new ArrayList<>();
    List<String> silences = new ArrayList<>();
    for (URI server : List.copyOf(servers)) {
      try {
        Answer answer = send(server, request(server, path).timeout(wait).GET());
        if (!answer.isPoor()) {
          servers.remove(server);
          servers.add(0, server);
          return answer;
        }
        poor.add(answer);
      } catch (IOException e) {
        silences.add(server + ": " + reason(e));
      }
    }
    return poor.stream()
        .max(Comparator.comparing(Answer::isSuccess).thenComparing(Answer::isServerError))
        .orElseThrow(
            () ->
                new Failure(
                    "no node answers (%s); name the nodes with --server URL,URL"
                        .formatted(String.join("; ", silences))));
  }

  /** Sends a command once, to one node. Trying another could carry it out twice. */
  Answer post(URI server, String path, Map<String, ?> body) throws IOException {
    return send(
        server,
        request(server, path)
            .timeout(COMMAND_WAIT)
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofByteArray(Json.MAPPER.writeValueAsBytes(body))));
  }

  static String reason(IOException cause) {
    if (cause instanceof HttpTimeoutException) {
      return "timed out";
    }
    return cause instanceof ConnectException ? "cannot connect" : Failure.reason(cause);
  }

  private HttpRequest.Builder request(URI server, String path) {
    return HttpRequest.newBuilder(URI.create(server + path))
        .header("Authorization", "Bearer " + token);
  }

  private Answer send(URI server, HttpRequest.Builder request) throws IOException {
    HttpResponse<byte[]> response;
    try {
      // The request's own time-out ends with the headers, and a node can freeze after those.
      HttpRequest built = request.build();
      response =
          http.sendAsync(built, HttpResponse.BodyHandlers.ofByteArray())
              .get(built.timeout().orElseThrow().toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      throw new HttpTimeoutException("timed out");
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
    if (response.headers().firstValue("Content-Type").orElse("").contains("json")) {
      try {
        return new Answer(server, response.statusCode(), Json.MAPPER.readTree(response.body()));
      } catch (JacksonException e) {
        throw new IOException("its answer is not valid JSON", e);
      }
    }
    throw new IOException("status " + response.statusCode() + ", and not from a Fenceline node");
  }
}
