package io.fenceline.stores.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.ChannelCredentials;
import io.grpc.TlsChannelCredentials;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;

/** Reads a member's space quota from its metrics, since the status of most versions lacks it. */
record QuotaReader(Supplier<ChannelCredentials> tls) {
  private static final Duration WAIT = Duration.ofSeconds(3);
  private static final int MAX_METRICS_BYTES = 4 << 20;
  private static final Pattern QUOTA =
      Pattern.compile("(?m)^etcd_server_quota_backend_bytes (-?[0-9]+(\\.[0-9]+)?(e\\+[0-9]+)?)$");

  /** Empty if the member does not say in time. */
  CompletableFuture<Optional<Long>> of(URI endpoint) {
    return BlockingCall.get(() -> read(endpoint), Optional.empty(), WAIT);
  }

  private Optional<Long> read(URI endpoint) {
    try {
      var request =
          (HttpURLConnection) endpoint.resolve("/metrics").toURL().openConnection(Proxy.NO_PROXY);
      request.setInstanceFollowRedirects(false);
      request.setConnectTimeout((int) WAIT.toMillis());
      request.setReadTimeout((int) WAIT.toMillis());
      if (request instanceof HttpsURLConnection secure
          && tls.get() instanceof TlsChannelCredentials own) {
        secure.setSSLSocketFactory(context(own).getSocketFactory());
      }
      try (InputStream body = request.getInputStream()) {
        return QUOTA
            .matcher(new String(body.readNBytes(MAX_METRICS_BYTES), UTF_8))
            .results()
            .findFirst()
            .map(found -> (long) Double.parseDouble(found.group(1)));
      } finally {
        request.disconnect();
      }
    } catch (IOException | GeneralSecurityException e) {
      return Optional.empty();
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
