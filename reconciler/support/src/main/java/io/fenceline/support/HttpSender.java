package io.fenceline.support;

import com.google.common.base.Throwables;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.ProtocolException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateExpiredException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Sends HTTP/1.1 requests for the API client, the forge client and the notifier. It never follows a
 * redirect, since a request may carry a token.
 *
 * <p>Its time limits cover the whole exchange. The JDK's own limit ends when the headers arrive, so
 * a server that froze after them would be waited for forever.
 */
public final class HttpSender {
  private final HttpClient http;
  private final String howToTrust;

  /**
   * Why a request got no usable reply, in words that follow the server's name. The message quotes
   * neither the request nor the reply, because a URL can be a secret and a server can echo one.
   */
  public static final class SendException extends IOException {
    private SendException(String reason, Throwable cause) {
      super(reason, cause);
    }

    /** False if the server could not be reached or was too slow; true if it hung up, say. */
    public boolean wasCutOff() {
      return !isTimeout(this) && !causedBy(this, ConnectException.class);
    }
  }

  /**
   * Makes a sender for http and https URLs.
   *
   * @param caFile the only authorities to trust; null for the JVM's
   * @param howToTrust added to the error for an unknown authority, as in "give --ca-file"
   */
  public HttpSender(Duration connectTimeout, @Nullable Path caFile, String howToTrust) {
    this(connectTimeout, howToTrust, caFile == null ? null : TlsFiles.clientContext(caFile));
  }

  private HttpSender(Duration connectTimeout, String howToTrust, @Nullable SSLContext tls) {
    HttpClient.Builder builder =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NEVER)
            .connectTimeout(connectTimeout);
    this.http = (tls == null ? builder : builder.sslContext(tls)).build();
    this.howToTrust = howToTrust;
  }

  /**
   * Makes a sender that trusts no authority. It skips reading the JVM's list of them, which takes
   * longer than all the rest of {@code fenceline status}.
   */
  public static HttpSender forPlainHttp(Duration connectTimeout) {
    SSLContext trustsNone = TlsFiles.context(new KeyManager[0], new TrustManager[0]);
    return new HttpSender(connectTimeout, "use http://", trustsNone);
  }

  /** Sends a request and waits for the whole reply, whatever its status. */
  public HttpResponse<byte[]> send(HttpRequest request, Duration timeout, int maxReplyMebibytes)
      throws SendException {
    var pending = http.sendAsync(request, headers -> new BoundedBody(maxReplyMebibytes));
    try {
      return pending.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException | ExecutionException | InterruptedException e) {
      throw abandon(pending, e);
    }
  }

  /**
   * Sends a request without blocking, and discards the reply's body. The future ends within the
   * time limit. If it fails, its cause is a {@link SendException}.
   */
  public CompletableFuture<HttpResponse<Void>> sendAsync(HttpRequest request, Duration timeout) {
    var pending = http.sendAsync(request, BodyHandlers.discarding());
    return pending
        .copy()
        .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .exceptionally(
            thrown -> {
              throw new CompletionException(abandon(pending, thrown));
            });
  }

  /** Saves the reply's body in a file that exists. It gives up once the file stops growing. */
  public HttpResponse<Path> download(HttpRequest request, Path file, Duration idleTimeout)
      throws SendException {
    BodyHandler<Path> save =
        BodyHandlers.ofFile(file, StandardOpenOption.WRITE, StandardOpenOption.TRUNCATE_EXISTING);
    var pending = http.sendAsync(request, save);
    try {
      for (long size = 0; ; size = Files.size(file)) {
        try {
          return pending.get(idleTimeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
          if (Files.size(file) == size) {
            throw e;
          }
        }
      }
    } catch (IOException | TimeoutException | ExecutionException | InterruptedException e) {
      throw abandon(pending, e);
    }
  }

  /** Closes the exchange's connection, and says what went wrong. */
  private SendException abandon(CompletableFuture<?> pending, Throwable thrown) {
    pending.cancel(true);
    if (thrown instanceof InterruptedException) {
      Thread.currentThread().interrupt();
      return new SendException("interrupted", thrown);
    }
    return new SendException(reason(thrown), thrown);
  }

  private String reason(Throwable thrown) {
    if (isTimeout(thrown)) {
      return "timed out";
    } else if (causedBy(thrown, ConnectException.class)) {
      return "cannot connect";
    } else if (causedBy(thrown, CertificateExpiredException.class)) {
      return "its certificate has expired";
    } else if (causedBy(thrown, CertPathBuilderException.class)
        || causedBy(thrown, CertPathValidatorException.class)) {
      return "its certificate is not trusted; " + howToTrust;
    } else if (causedBy(thrown, CertificateException.class)) {
      return "its certificate is refused; check that it is for the host name in the URL";
    }
    // The JDK quotes a malformed reply in a ProtocolException and in the exceptions that it wraps
    // around an I/O error, but not in that error itself.
    if (causedBy(thrown, ProtocolException.class)
        || !(Throwables.getRootCause(thrown) instanceof IOException root)) {
      return "its reply is not HTTP";
    }
    String reason = UserException.reason(root);
    return reason.contains("plaintext connection")
        ? "it does not speak TLS; use http://, or turn on TLS there"
        : reason;
  }

  private static boolean isTimeout(Throwable thrown) {
    return causedBy(thrown, TimeoutException.class) || causedBy(thrown, HttpTimeoutException.class);
  }

  private static boolean causedBy(Throwable thrown, Class<? extends Throwable> kind) {
    return Throwables.getCausalChain(thrown).stream().anyMatch(kind::isInstance);
  }

  /** Collects a reply's body, and hangs up on one that is too large. */
  private static final class BoundedBody implements HttpResponse.BodySubscriber<byte[]> {
    private final int maxMebibytes;
    private final CompletableFuture<byte[]> body = new CompletableFuture<>();
    private final ByteArrayOutputStream received = new ByteArrayOutputStream();
    private Flow.@Nullable Subscription subscription;

    BoundedBody(int maxMebibytes) {
      this.maxMebibytes = maxMebibytes;
    }

    @Override
    public CompletionStage<byte[]> getBody() {
      return body;
    }

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
      this.subscription = subscription;
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(List<ByteBuffer> buffers) {
      for (ByteBuffer buffer : buffers) {
        if (received.size() + buffer.remaining() > maxMebibytes << 20) {
          onError(new IOException("its reply is larger than " + maxMebibytes + " MiB"));
          Objects.requireNonNull(subscription).cancel();
          return;
        }
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        received.writeBytes(bytes);
      }
    }

    @Override
    public void onError(Throwable failure) {
      body.completeExceptionally(failure);
    }

    @Override
    public void onComplete() {
      body.complete(received.toByteArray());
    }
  }
}
