package io.fenceline.app.etcd;

import io.grpc.ChannelCredentials;
import io.grpc.TlsChannelCredentials;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * PEM files for https endpoints.
 *
 * @param authority whom to trust, or null for the JVM's trust store
 * @param certificate this node's certificate, if etcd asks for one
 * @param key its unencrypted PKCS #8 key
 */
public record EtcdTls(@Nullable Path authority, @Nullable Path certificate, @Nullable Path key) {
  public static final EtcdTls DEFAULT = new EtcdTls(null, null, null);

  public EtcdTls {
    if ((certificate == null) != (key == null)) {
      throw new IllegalArgumentException("an etcd client certificate and its key go together");
    }
  }

  ChannelCredentials credentials() {
    TlsChannelCredentials.Builder tls = TlsChannelCredentials.newBuilder();
    try {
      if (authority != null) {
        tls.trustManager(authority.toFile());
      }
      if (certificate != null && key != null) {
        tls.keyManager(certificate.toFile(), key.toFile());
      }
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot read a TLS file for etcd: " + e.getMessage(), e);
    }
    return tls.build();
  }
}
