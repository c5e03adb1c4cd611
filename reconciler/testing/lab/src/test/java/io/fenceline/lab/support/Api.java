package io.fenceline.lab.support;

import io.fenceline.core.status.Lease;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.store.Json;
import io.fenceline.model.state.HistoryEntry;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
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
import java.util.Collections;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import tools.jackson.databind.JsonNode;

/** One node's HTTP API. */
public record Api(URI url, String token, Duration patience, HttpClient http) {
  public static final String PLANS = "/api/v1/availability-plans/";

  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(60);
  private static final HttpClient PLAIN = client().build();

  public Api(URI url, String token) {
    this(url, token, REQUEST_TIMEOUT, PLAIN);
  }

  /** The same node, whose certificate is from the authority in this PEM file. */
  public Api trusting(Path authority) {
    try (InputStream pem = Files.newInputStream(authority)) {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      store.setCertificateEntry(
          "ca", CertificateFactory.getInstance("X.509").generateCertificate(pem));
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(store);
      SSLContext tls = SSLContext.getInstance("TLS");
      tls.init(null, trust.getTrustManagers(), null);
      return new Api(url, token, patience, client().sslContext(tls).build());
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException("cannot trust " + authority, e);
    }
  }

  private static HttpClient.Builder client() {
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .proxy(HttpClient.Builder.NO_PROXY)
        .connectTimeout(Duration.ofSeconds(5));
  }

  /** The same node, with another time-out for each request. */
  public Api within(Duration timeout) {
    return new Api(url, token, timeout, http);
  }

  /** An answer of any status. */
  public record Answer(int status, String body) {
    public JsonNode json() {
      return as(JsonNode.class);
    }

    public <T> T as(Class<T> type) {
      return Json.MAPPER.readValue(body, type);
    }

    public Answer expect(int wanted) {
      if (status != wanted) {
        throw new IllegalStateException("expected HTTP " + wanted + ", got " + this);
      }
      return this;
    }
  }

  public ClusterStatus cluster() {
    return get("/api/v1/status").expect(200).as(ClusterStatus.class);
  }

  public PlanStatus status(String plan) {
    return get(PLANS + plan).expect(200).as(PlanStatus.class);
  }

  /** The last 500 entries, the oldest first. */
  public List<HistoryEntry> history(String plan) {
    Answer page = get(PLANS + plan + "/history?limit=500").expect(200);
    List<HistoryEntry> entries = new ArrayList<>(page.as(NodeApi.HistoryPage.class).items());
    Collections.reverse(entries);
    return entries;
  }

  public Lease lease(String plan, String site) {
    return get(PLANS + plan + "/lease?site=" + site).expect(200).as(Lease.class);
  }

  /** Posts to a route below a plan, such as {@code failover} or {@code sites/dc1/attest}. */
  public Answer post(String plan, String route, Map<String, ?> body) {
    return post(PLANS + plan + "/" + route, body);
  }

  public Answer post(String path, Map<String, ?> body) {
    return send(
        request(path)
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(Json.MAPPER.writeValueAsString(body))));
  }

  public Answer get(String path) {
    return send(request(path));
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(url.resolve(path))
        .timeout(patience)
        .header("Authorization", "Bearer " + token);
  }

  private Answer send(HttpRequest.Builder request) {
    try {
      HttpResponse<String> reply = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
      return new Answer(reply.statusCode(), reply.body());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }
}
