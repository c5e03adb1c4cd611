package io.fenceline.plans.git;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.security.GeneralSecurityException;
import javax.net.ssl.TrustManager;
import org.eclipse.jgit.transport.http.HttpConnection;
import org.eclipse.jgit.transport.http.JDKHttpConnection;
import org.eclipse.jgit.transport.http.JDKHttpConnectionFactory;
import org.jspecify.annotations.Nullable;

/** The HTTP connections of one fetch, which another thread can end. */
final class AbortableConnections extends JDKHttpConnectionFactory {
  private final TrustManager @Nullable [] trust;
  private volatile boolean aborted;
  private volatile @Nullable HttpURLConnection current;

  /** With no trust managers, the JVM's authorities are trusted. */
  AbortableConnections(TrustManager @Nullable [] trust) {
    this.trust = trust;
  }

  /**
   * Disconnecting ends the wait for a reply's headers. In its body, a disconnection waits for the
   * reader, so the reader also checks the flag.
   */
  void abort() {
    aborted = true;
    HttpURLConnection connection = current;
    if (connection != null) {
      connection.disconnect();
    }
  }

  private void checkNotAborted() throws IOException {
    if (aborted) {
      throw new IOException("the fetch is abandoned");
    }
  }

  @Override
  public HttpConnection create(URL url, Proxy proxy) throws IOException {
    checkNotAborted();
    HttpConnection connection =
        new JDKHttpConnection(remembering(url), proxy) {
          @Override
          public InputStream getInputStream() throws IOException {
            return new Body(super.getInputStream());
          }
        };
    if (trust != null) {
      try {
        connection.configure(null, trust, null);
      } catch (GeneralSecurityException e) {
        throw new IOException("cannot set up TLS", e);
      }
    }
    return connection;
  }

  /** JGit does not expose the connection that it opens, so it gets a URL that remembers it. */
  private URL remembering(URL url) throws IOException {
    return new URL(
        null,
        url.toString(),
        new URLStreamHandler() {
          @Override
          protected URLConnection openConnection(URL same) throws IOException {
            return openConnection(same, Proxy.NO_PROXY);
          }

          @Override
          protected URLConnection openConnection(URL same, Proxy proxy) throws IOException {
            HttpURLConnection opened = (HttpURLConnection) url.openConnection(proxy);
            current = opened;
            return opened;
          }
        });
  }

  private final class Body extends FilterInputStream {
    Body(InputStream in) {
      super(in);
    }

    @Override
    public int read() throws IOException {
      checkNotAborted();
      return in.read();
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      checkNotAborted();
      return in.read(buffer, offset, length);
    }
  }
}
