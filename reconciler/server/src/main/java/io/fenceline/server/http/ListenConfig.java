package io.fenceline.server.http;

import io.fenceline.support.ReloadingFiles;
import io.fenceline.support.TlsFiles;
import io.javalin.http.HttpStatus;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.io.ssl.SslConnection;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.DetectorConnectionFactory;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.SslConnectionFactory;
import org.eclipse.jetty.util.BufferUtil;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where the API listens, and how.
 *
 * @param address port 0 takes any that is free
 * @param tls null for plain HTTP
 */
public record ListenConfig(InetSocketAddress address, @Nullable Tls tls, int maxConnections) {
  private static final Logger LOG = LoggerFactory.getLogger(ListenConfig.class);

  /** With as many connections as this process has the descriptors and the memory for. */
  public ListenConfig(InetSocketAddress address, @Nullable Tls tls) {
    this(address, tls, LimitedConnector.limitForThisProcess());
  }

  /** PEM files, which may be renewed while the node runs. */
  public record Tls(Path certificate, Path key) {
    private SSLContext read() {
      SSLContext context =
          TlsFiles.context(TlsFiles.identity(certificate, key), new TrustManager[0]);
      X509Certificate own = TlsFiles.certificate(certificate);
      Instant end = own.getNotAfter().toInstant();
      // An expired certificate does not stop the node, because fencing works without the API.
      if (end.isBefore(Instant.now())) {
        LOG.warn("the certificate in {} expired at {}; clients will refuse it", certificate, end);
      } else {
        LOG.info("the certificate in {} is valid until {}", certificate, end);
      }
      return context;
    }
  }

  String host() {
    String name = address.getHostString();
    return name.contains(":") ? "[" + name + "]" : name;
  }

  String url(int port) {
    return (tls == null ? "http://" : "https://") + host() + ":" + port;
  }

  ServerConnector connector(Server server, HttpConfiguration http) {
    ServerConnector connector;
    if (tls == null) {
      connector = new LimitedConnector(server, maxConnections, new HttpConnectionFactory(http));
    } else {
      // No SNI host check: probes and load balancers use addresses that are not in the certificate.
      http.addCustomizer(new SecureRequestCustomizer(false));
      Supplier<SSLContext> current =
          new ReloadingFiles<>(
              "certificate and key", List.of(tls.certificate(), tls.key()), tls::read);
      HttpConnectionFactory inner = new HttpConnectionFactory(http);
      SslConnectionFactory outer =
          new QueuedHandshakes(new ReloadingSslContextFactory(current), inner.getProtocol());
      connector = new LimitedConnector(server, maxConnections, new PlainHttpRefuser(outer), inner);
    }
    connector.setHost(address.getHostString());
    connector.setPort(address.getPort());
    return connector;
  }

  /** Makes each handshake wait for its turn in the {@link HandshakeQueue}. */
  private static final class QueuedHandshakes extends SslConnectionFactory {
    QueuedHandshakes(SslContextFactory.Server contexts, String nextProtocol) {
      super(contexts, nextProtocol);
    }

    @Override
    protected SslConnection newSslConnection(Connector connector, EndPoint end, SSLEngine engine) {
      return new SslConnection(
          connector.getByteBufferPool(),
          ((LimitedConnector.Client) end)::execute,
          getSslContextFactory(),
          end,
          engine,
          isDirectBuffersForEncryption(),
          isDirectBuffersForDecryption());
    }
  }

  /** Answers plain HTTP on the TLS port with an error that says to use https. No route sees it. */
  private static final class PlainHttpRefuser extends DetectorConnectionFactory {
    PlainHttpRefuser(SslConnectionFactory tls) {
      super(tls);
    }

    @Override
    protected void nextProtocol(Connector connector, EndPoint client, ByteBuffer received) {
      byte[] body =
          new ProblemException(HttpStatus.BAD_REQUEST, "this node speaks TLS; use https://")
              .bytes();
      String head =
          "HTTP/1.1 400 Bad Request\r\nContent-Type: %s\r\nContent-Length: %s\r\nConnection: close\r\n\r\n"
              .formatted(ProblemException.MEDIA_TYPE, body.length);
      client.write(Callback.from(client::close), BufferUtil.toBuffer(head), ByteBuffer.wrap(body));
    }
  }

  /** Gives each new connection the certificate that the files hold then. */
  private static final class ReloadingSslContextFactory extends SslContextFactory.Server {
    private final Supplier<SSLContext> current;

    ReloadingSslContextFactory(Supplier<SSLContext> current) {
      this.current = current;
      setSslContext(current.get());
      setIncludeProtocols("TLSv1.3", "TLSv1.2");
    }

    @Override
    public SSLEngine newSSLEngine(String host, int port) {
      SSLEngine engine = current.get().createSSLEngine(host, port);
      customize(engine);
      return engine;
    }
  }
}
