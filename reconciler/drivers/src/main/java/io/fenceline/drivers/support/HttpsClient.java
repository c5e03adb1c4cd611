package io.fenceline.drivers.support;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Settings;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * HTTP/1.1 to one device, within a call's deadline. It is written by hand because Java 17's
 * HttpClient cannot be closed, and could send a request after the deadline.
 *
 * <p>Each request has a connection of its own, which is closed before {@link #send} returns. It
 * uses no proxy, follows no redirect and repeats no request. The driver decides whether a plain
 * {@code http} URL is allowed, with {@link UrlOrigin#isRemotePlaintext}.
 */
public final class HttpsClient {
  private static final int DEFAULT_CONNECT_SECONDS = 2;

  private final String peer;
  private final Duration connectTimeout;
  private final int maxBodyMebibytes;
  private @Nullable CachedContext cached;

  private record CachedContext(TlsSettings tls, SSLContext context) {}

  /** A request. Its text form shows nothing, since any part may hold a secret. */
  public record Request(
      String method, URI url, Map<String, String> headers, Optional<String> body) {
    public Request {
      headers = Map.copyOf(headers);
      headers.forEach(
          (name, value) -> {
            if (!name.matches("[A-Za-z0-9-]+") || !value.matches("[ -~]*")) {
              throw new ConfigurationException(
                  "an HTTP header must be one line of printable ASCII");
            }
          });
    }

    public static Request of(String method, URI url) {
      return new Request(method, url, Map.of(), Optional.empty());
    }

    public Request header(String name, String value) {
      Map<String, String> more = new HashMap<>(headers);
      more.put(name, value);
      return new Request(method, url, more, body);
    }

    public Request body(String contentType, String text) {
      return new Request(method, url, headers, Optional.of(text))
          .header("Content-Type", contentType);
    }

    @Override
    public String toString() {
      return "Request[***]";
    }
  }

  /**
   * An answer of any status. Show its parts only through {@link DeviceText#quote}.
   *
   * @param headers the first value of each, by its name in lower case
   */
  public record Response(int status, Map<String, String> headers, String body) {
    public Optional<String> header(String name) {
      return Optional.ofNullable(headers.get(name.toLowerCase(Locale.ROOT)));
    }

    /** Whether the status says that the same request may succeed later. */
    public boolean isTransientError() {
      return status == 429 || (status >= 500 && status != 501 && status != 505);
    }

    /** The wait in {@code Retry-After}; zero unless it is a number of seconds. */
    public Duration retryAfter() {
      return header("Retry-After")
          .filter(value -> value.matches("\\d{1,6}"))
          .map(value -> Duration.ofSeconds(Long.parseLong(value)))
          .orElse(Duration.ZERO);
    }

    @Override
    public String toString() {
      return "HTTP " + status;
    }
  }

  /**
   * Contacts nothing yet.
   *
   * @param peer stands for the device in messages, such as "the BMC"
   * @param connectTimeout covers the name look-up, the connection and the TLS handshake
   */
  public HttpsClient(String peer, Duration connectTimeout, int maxBodyMebibytes) {
    this.peer = peer;
    this.connectTimeout = connectTimeout;
    this.maxBodyMebibytes = maxBodyMebibytes;
  }

  /** A client whose connection time-out is the setting {@code connect_seconds}. */
  public HttpsClient(String peer, Settings settings, int maxBodyMebibytes) {
    this(
        peer,
        TimeSettings.duration(settings, "connect_seconds", DEFAULT_CONNECT_SECONDS),
        maxBodyMebibytes);
  }

  /**
   * Sends the request and reads all of its answer, by the deadline.
   *
   * @param secrets removed from whatever an exception quotes
   * @throws NoAnswerException if the device is unreachable or silent, or hangs up
   * @throws ConfigurationException if it answers, but is not trusted, too long or not HTTP
   */
  public Response send(
      Request request, TlsSettings tls, Collection<String> secrets, Deadline deadline) {
    UrlOrigin origin = UrlOrigin.of(request.url());
    Optional<SSLContext> context = origin.secure() ? Optional.of(context(tls)) : Optional.empty();
    if (deadline.expired() || Thread.currentThread().isInterrupted()) {
      throw new NoAnswerException("no time was left to ask " + origin);
    }
    HttpsExchange exchange = HttpsExchange.start(request, context, maxBodyMebibytes << 20);
    try (exchange) {
      Deadline connect = Deadlines.cappedAt(deadline, connectTimeout);
      String unconnected =
          connect.equals(deadline)
              ? "no connection before the deadline"
              : "no connection in " + connectTimeout.toMillis() + " ms";
      await(exchange.connected(), connect, origin, unconnected);
      return await(exchange.response(), deadline, origin, "no reply before the deadline");
    } catch (InterruptedException e) {
      throw Deadlines.interrupted();
    } catch (ExecutionException e) {
      throw explain(e, exchange.wasAccepted(), origin, tls, secrets);
    }
  }

  private static <T> T await(Future<T> step, Deadline deadline, UrlOrigin origin, String late)
      throws ExecutionException, InterruptedException {
    try {
      return step.get(deadline.remaining().toNanos(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw noAnswer(origin, late);
    }
  }

  private DeviceException explain(
      ExecutionException failure,
      boolean accepted,
      UrlOrigin origin,
      TlsSettings tls,
      Collection<String> secrets) {
    Throwable last = failure;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof CertificateException) {
        return untrusted(tls, DeviceText.quote(DeviceText.messageOf(cause), secrets));
      }
      last = cause;
    }
    String why = DeviceText.quote(DeviceText.messageOf(last), secrets);
    if (last instanceof HttpsExchange.TooLargeException) {
      return new ConfigurationException(
          peer + "'s reply is larger than " + maxBodyMebibytes + " MiB");
    } else if (Misconfiguration.isTls(last)) {
      return new ConfigurationException("TLS with " + peer + " failed: " + why);
    } else if (last instanceof ConnectException) {
      return noAnswer(origin, "cannot connect");
    } else if (last instanceof UnknownHostException) {
      return noAnswer(origin, "its name does not resolve");
    } else if (last instanceof IOException) {
      return noAnswer(origin, why, accepted);
    }
    return new ConfigurationException(peer + "'s reply is not valid HTTP");
  }

  private DeviceException untrusted(TlsSettings tls, String why) {
    String remedy =
        tls.fingerprint().isPresent()
            ? "correct with.fingerprint only if you know that the certificate was replaced"
            : "give its authority in with.ca and use a name that it lists, or pin it with"
                + " with.fingerprint";
    return new ConfigurationException(
        peer + "'s certificate is not trusted (" + why + "): " + remedy);
  }

  private static NoAnswerException noAnswer(UrlOrigin origin, String how) {
    return noAnswer(origin, how, false);
  }

  private static NoAnswerException noAnswer(UrlOrigin origin, String how, boolean hungUp) {
    return new NoAnswerException("no answer from " + origin + ": " + how, hungUp);
  }

  /** Kept until a secret changes, so that a new connection can resume the last TLS session. */
  private synchronized SSLContext context(TlsSettings tls) {
    if (cached == null || !cached.tls().equals(tls)) {
      cached = new CachedContext(tls, tls.context());
    }
    return cached.context();
  }
}
