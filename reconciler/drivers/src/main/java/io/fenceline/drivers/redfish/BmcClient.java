package io.fenceline.drivers.redfish;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Json;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Text;
import io.fenceline.drivers.support.Waiting;
import java.net.ConnectException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** HTTP to one BMC. The login goes to no other address, and is rested once it has been refused. */
final class BmcClient {
  static final Duration LOGIN_BACK_OFF = Duration.ofMinutes(2);
  private static final int DEFAULT_CONNECT_SECONDS = 2;
  private static final int MAX_REDIRECTS = 3;

  private final Settings settings;
  private final Host host;
  private final BmcAddress address;
  private final LongSupplier nanoTime;
  private final Duration connectTimeout;
  private @Nullable Connection connection;
  private volatile @Nullable Refusal refusal;

  private record Connection(Optional<String> ca, HttpClient http) {}

  private record Refusal(String login, long untilNanos) {}

  /**
   * An answer of any status but 401.
   *
   * @param summary the status and the BMC's explanation, safe to show
   */
  record Reply(int status, Optional<JsonNode> document, Optional<String> etag, String summary) {
    boolean accepted() {
      return status / 100 == 2;
    }
  }

  BmcClient(Settings settings, Host host, LongSupplier nanoTime) {
    this.settings = settings;
    this.host = host;
    this.nanoTime = nanoTime;
    this.address = BmcAddress.of(settings);
    double seconds =
        settings.number("connect_seconds").orElse(DEFAULT_CONNECT_SECONDS).doubleValue();
    this.connectTimeout = Duration.ofMillis((long) Math.ceil(seconds * 1000));
  }

  /** A reply that has a document. */
  Reply get(String path, Deadline deadline) {
    Reply reply =
        exchange(HttpRequest.newBuilder().GET(), path, Set.of(301, 302, 307, 308), deadline);
    if (reply.status() != 200) {
      throw new DeviceException("the BMC answered " + reply.summary() + " for " + quote(path));
    }
    if (reply.document().isEmpty()) {
      throw new DeviceException("the BMC's reply for " + quote(path) + " is not a JSON object");
    }
    return reply;
  }

  Reply change(
      String method,
      String path,
      Map<String, String> body,
      Optional<String> etag,
      Deadline deadline) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder()
            .header("Content-Type", "application/json")
            .method(
                method,
                HttpRequest.BodyPublishers.ofString(JsonMapper.shared().writeValueAsString(body)));
    etag.ifPresent(value -> request.header("If-Match", value));
    return exchange(request, path, Set.of(307, 308), deadline);
  }

  /** Text from the BMC, made safe to show. */
  String quote(String text) {
    return Text.quote(text, List.of(login(), password()));
  }

  private Reply exchange(
      HttpRequest.Builder request, String path, Set<Integer> redirects, Deadline deadline) {
    String login = usableLogin();
    request
        .header("Authorization", "Basic " + login)
        .header("Accept", "application/json")
        .header("OData-Version", "4.0");
    URI url = onThisBmc(URI.create(address.origin() + "/"), path);
    for (int hop = 0; hop <= MAX_REDIRECTS; hop++) {
      HttpResponse<String> response = send(request.uri(url).build(), deadline);
      if (response.statusCode() == 401) {
        refusal = new Refusal(login, nanoTime.getAsLong() + LOGIN_BACK_OFF.toNanos());
        throw loginRefused();
      }
      Optional<String> location = response.headers().firstValue("Location");
      if (!redirects.contains(response.statusCode()) || location.isEmpty()) {
        return reply(response);
      }
      url = onThisBmc(url, location.get());
    }
    throw new DeviceException("the BMC redirects " + quote(path) + " in a circle");
  }

  private Reply reply(HttpResponse<String> response) {
    Optional<JsonNode> document = Json.object(response.body());
    String why =
        document
            .map(d -> Json.text(d.at("/error/@Message.ExtendedInfo/0/Message")))
            .filter(m -> !m.isEmpty())
            .or(() -> document.map(d -> Json.text(d.at("/error/message"))))
            .orElse("");
    String summary =
        "HTTP " + response.statusCode() + (why.isEmpty() ? "" : " (" + quote(why) + ")");
    return new Reply(
        response.statusCode(), document, response.headers().firstValue("ETag"), summary);
  }

  private URI onThisBmc(URI base, String link) {
    try {
      URI url = base.resolve(new URI(link));
      if (!BmcAddress.of(url).equals(address)) {
        throw new DeviceException(
            "the BMC points to another address, " + quote(link) + ", which is not followed");
      }
      return url;
    } catch (URISyntaxException e) {
      throw new DeviceException("the BMC gave a link that is not a URL: " + quote(link));
    }
  }

  private String usableLogin() {
    if (address.inTheClear() && !settings.flag("allow_http").orElse(false)) {
      throw new DeviceException(
          "with.url would send the password in the clear: use https, or set allow_http");
    }
    String login = login();
    Refusal last = refusal;
    if (last != null
        && last.login().equals(login)
        && last.untilNanos() - nanoTime.getAsLong() > 0) {
      throw loginRefused();
    }
    return login;
  }

  private DeviceException loginRefused() {
    return new DeviceException(
        "the BMC refused the login of "
            + settings.text("username")
            + ": correct the password's secret."
            + " The same password is tried only every "
            + LOGIN_BACK_OFF.toMinutes()
            + " minutes, so that the account does not lock");
  }

  private String login() {
    return Base64.getEncoder()
        .encodeToString((settings.text("username") + ":" + password()).getBytes(UTF_8));
  }

  private String password() {
    return settings
        .secret("password", host)
        .orElseThrow(() -> new DeviceException("with.password is missing"));
  }

  private HttpResponse<String> send(HttpRequest request, Deadline deadline) {
    if (deadline.expired()) {
      throw new NoAnswerException("no time was left to ask " + address.origin());
    }
    // A request's own time-out stops at the headers; this one covers the body too.
    Future<HttpResponse<String>> response = http().sendAsync(request, info -> new BoundedBody());
    try {
      return response.get(deadline.remaining().toNanos(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw silent("no reply before the deadline");
    } catch (InterruptedException e) {
      throw Waiting.interrupted();
    } catch (ExecutionException e) {
      throw explain(e);
    } finally {
      response.cancel(true);
    }
  }

  private DeviceException explain(ExecutionException failure) {
    Throwable last = failure;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof DeviceException own) {
        return own;
      } else if (cause instanceof HttpConnectTimeoutException) {
        return silent("no connection in " + connectTimeout.toMillis() + " ms");
      } else if (cause instanceof ConnectException) {
        return silent("cannot connect");
      } else if (cause instanceof CertificateException) {
        return new DeviceException(
            "the BMC's certificate is not trusted ("
                + quote(Text.of(cause))
                + "): give its authority in with.ca, and use a name that it lists in with.url");
      }
      last = cause;
    }
    return last instanceof SSLException
        ? new DeviceException("TLS with the BMC failed: " + quote(Text.of(last)))
        : silent(quote(Text.of(last)));
  }

  private NoAnswerException silent(String how) {
    return new NoAnswerException("no answer from " + address.origin() + ": " + how);
  }

  private synchronized HttpClient http() {
    Optional<String> ca = settings.secret("ca", host);
    if (connection == null || !connection.ca().equals(ca)) {
      HttpClient.Builder http =
          HttpClient.newBuilder()
              .version(HttpClient.Version.HTTP_1_1)
              .proxy(HttpClient.Builder.NO_PROXY)
              .connectTimeout(connectTimeout);
      ca.map(Trust::only).ifPresent(http::sslContext);
      connection = new Connection(ca, http.build());
    }
    return connection.http();
  }
}
