package io.fenceline.drivers.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.MalformedChunkCodingException;
import org.apache.hc.core5.http.MessageConstraintException;
import org.apache.hc.core5.http.TruncatedChunkException;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.io.DefaultBHttpClientConnection;
import org.apache.hc.core5.http.impl.io.HttpRequestExecutor;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.apache.hc.core5.io.Closer;

/**
 * One request on one socket. A name look-up or a socket read ignores interrupts, so the request
 * runs on a thread of its own. At the deadline the caller closes the socket, which ends that thread
 * and ensures that nothing is sent late.
 */
final class HttpsExchange implements AutoCloseable {
  private static final Http1Config LIMITS =
      Http1Config.custom().setMaxLineLength(16 * 1024).setMaxHeaderCount(100).build();

  private final Socket socket = new Socket(Proxy.NO_PROXY);
  private final CompletableFuture<Boolean> connected = new CompletableFuture<>();
  private final CompletableFuture<HttpsClient.Response> response = new CompletableFuture<>();
  private final HttpsClient.Request request;
  private final UrlOrigin origin;
  private final int maxBodyBytes;

  /** The body went past its limit. */
  static final class TooLargeException extends IOException {}

  private HttpsExchange(HttpsClient.Request request, int maxBodyBytes) {
    this.request = request;
    this.origin = UrlOrigin.of(request.url());
    this.maxBodyBytes = maxBodyBytes;
  }

  static HttpsExchange start(
      HttpsClient.Request request, Optional<SSLContext> tls, int maxBodyBytes) {
    HttpsExchange exchange = new HttpsExchange(request, maxBodyBytes);
    Thread thread = new Thread(() -> exchange.run(tls), "fenceline-https");
    thread.setDaemon(true);
    thread.start();
    return exchange;
  }

  Future<Boolean> connected() {
    return connected;
  }

  /** Whether the peer accepted the connection, even if it has been closed since. */
  boolean wasAccepted() {
    return socket.isConnected();
  }

  Future<HttpsClient.Response> response() {
    return response;
  }

  /** Closes the plain socket. Closing the TLS socket could wait for the peer. */
  @Override
  public void close() {
    Closer.closeQuietly(socket);
  }

  private void run(Optional<SSLContext> tls) {
    try {
      String host = origin.host().replaceAll("[\\[\\]]", "");
      socket.setTcpNoDelay(true);
      socket.connect(new InetSocketAddress(InetAddress.getByName(host), origin.port()));
      Socket wire = tls.isPresent() ? handshake(tls.get(), host) : socket;
      connected.complete(true);
      HttpsClient.Response answer = sendAndReceive(wire);
      // Close TLS properly, or the server may refuse to resume the session next time.
      Closer.closeQuietly(wire);
      response.complete(answer);
    } catch (IOException | HttpException | RuntimeException e) {
      connected.completeExceptionally(e);
      response.completeExceptionally(e);
    }
  }

  private Socket handshake(SSLContext tls, String host) throws IOException {
    SSLSocket secure =
        (SSLSocket) tls.getSocketFactory().createSocket(socket, host, origin.port(), true);
    SSLParameters parameters = secure.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    secure.setSSLParameters(parameters);
    secure.startHandshake();
    return secure;
  }

  private HttpsClient.Response sendAndReceive(Socket wire) throws IOException, HttpException {
    DefaultBHttpClientConnection connection = new DefaultBHttpClientConnection(LIMITS);
    connection.bind(wire);
    try {
      return read(
          new HttpRequestExecutor().execute(message(), connection, HttpCoreContext.create()));
    } catch (TruncatedChunkException hungUp) {
      // A closed connection counts as silence. This class would match the next clause.
      throw hungUp;
    } catch (MessageConstraintException | MalformedChunkCodingException e) {
      // The device did answer, so this must not be reported as silence, as other IOExceptions are.
      throw new HttpException("malformed");
    }
  }

  private ClassicHttpRequest message() {
    URI url = URI.create(request.url().toASCIIString());
    String target =
        (url.getRawPath().isEmpty() ? "/" : url.getRawPath())
            + (url.getRawQuery() == null ? "" : "?" + url.getRawQuery());
    ClassicHttpRequest message = new BasicClassicHttpRequest(request.method(), null, null, target);
    message.setHeader("Host", origin.authority());
    message.setHeader("User-Agent", "fenceline");
    request.headers().forEach(message::setHeader);
    message.setHeader("Connection", "close");
    if (request.body().isPresent() || !request.method().equals("GET")) {
      byte[] body = request.body().orElse("").getBytes(UTF_8);
      message.setHeader("Content-Length", body.length);
      message.setEntity(new ByteArrayEntity(body, null));
    }
    return message;
  }

  private HttpsClient.Response read(ClassicHttpResponse reply) throws IOException {
    // The stream is left open: closing it would read a flood to its end.
    byte[] body =
        reply.getEntity() == null
            ? new byte[0]
            : reply.getEntity().getContent().readNBytes(maxBodyBytes + 1);
    if (body.length > maxBodyBytes) {
      throw new TooLargeException();
    }
    Map<String, String> headers = new HashMap<>();
    for (Header header : reply.getHeaders()) {
      headers.putIfAbsent(header.getName().toLowerCase(Locale.ROOT), header.getValue());
    }
    return new HttpsClient.Response(reply.getCode(), Map.copyOf(headers), new String(body, UTF_8));
  }
}
