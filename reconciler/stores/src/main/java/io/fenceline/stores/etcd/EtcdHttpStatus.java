package io.fenceline.stores.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.engine.port.StoreLayout;
import io.grpc.ChannelCredentials;
import io.grpc.TlsChannelCredentials;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;

/**
 * Reads a member's {@code /metrics} and {@code /health}, which need no etcd user. It blocks.
 *
 * @param onCertificate told when the chain that the member presents expires. Each request makes a
 *     new TLS session and so sees a renewal, which a gRPC connection that stays open does not
 */
record EtcdHttpStatus(
    URI endpoint,
    Supplier<ChannelCredentials> tls,
    Duration timeout,
    Consumer<Instant> onCertificate) {
  private static final int MAX_BYTES = 4 << 20;
  private static final String QUOTA = "etcd_server_quota_backend_bytes";
  private static final Pattern ALARM = Pattern.compile("ALARM (\\w+)");

  /** The member's space quota, which the status of most versions lacks. */
  Optional<Long> quota() {
    return number(get("/metrics"), QUOTA);
  }

  /** The member's status, for the versions whose own call for that needs root. */
  Optional<StoreLayout.Status> status(String cluster, String member) {
    String metrics = get("/metrics");
    String version =
        find(metrics, "etcd_server_version\\{server_version=\"([\\w.+-]{1,40})\"").orElse(null);
    Long size = number(metrics, "etcd_mvcc_db_total_size_in_bytes").orElse(null);
    if (version == null || size == null) {
      return Optional.empty();
    }
    List<String> alarms =
        ALARM.matcher(get("/health")).results().map(alarm -> alarm.group(1)).toList();
    return Optional.of(
        new StoreLayout.Status(
            cluster,
            member,
            version,
            number(metrics, "etcd_server_is_leader").orElse(0L) == 1,
            size,
            number(metrics, "etcd_mvcc_db_total_size_in_use_in_bytes").orElse(size),
            number(metrics, QUOTA).orElse(null),
            alarms));
  }

  private static Optional<Long> number(String metrics, String name) {
    return find(metrics, name + " (-?[0-9]+(\\.[0-9]+)?(e\\+[0-9]+)?)$")
        .map(text -> (long) Double.parseDouble(text));
  }

  private static Optional<String> find(String metrics, String line) {
    return Pattern.compile("(?m)^" + line)
        .matcher(metrics)
        .results()
        .findFirst()
        .map(found -> found.group(1));
  }

  /** The body, whatever the status code, since an alarm comes with 503. Empty if there is none. */
  private String get(String path) {
    try {
      var request =
          (HttpURLConnection) endpoint.resolve(path).toURL().openConnection(Proxy.NO_PROXY);
      request.setInstanceFollowRedirects(false);
      request.setConnectTimeout((int) timeout.toMillis());
      request.setReadTimeout((int) timeout.toMillis());
      if (request instanceof HttpsURLConnection secure
          && tls.get() instanceof TlsChannelCredentials own) {
        secure.setSSLSocketFactory(context(own).getSocketFactory());
        secure.connect();
        Stream.of(secure.getServerCertificates())
            .map(certificate -> ((X509Certificate) certificate).getNotAfter().toInstant())
            .min(Comparator.naturalOrder())
            .ifPresent(onCertificate);
      }
      try (InputStream body =
          request.getResponseCode() < 400 ? request.getInputStream() : request.getErrorStream()) {
        return body == null ? "" : new String(body.readNBytes(MAX_BYTES), UTF_8);
      } finally {
        request.disconnect();
      }
    } catch (IOException | GeneralSecurityException e) {
      return "";
    }
  }

  private static SSLContext context(TlsChannelCredentials own) throws GeneralSecurityException {
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(
        own.getKeyManagers() == null ? null : own.getKeyManagers().toArray(KeyManager[]::new),
        own.getTrustManagers() == null ? null : own.getTrustManagers().toArray(TrustManager[]::new),
        null);
    return context;
  }
}
