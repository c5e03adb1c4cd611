package io.fenceline.stores.etcd;

import io.fenceline.support.ReloadingFiles;
import io.fenceline.support.TlsFiles;
import io.grpc.ChannelCredentials;
import io.grpc.TlsChannelCredentials;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * PEM files for https endpoints.
 *
 * @param authority whom to trust, or null for the JVM's trust store
 * @param certificate this node's certificate, if etcd asks for one
 * @param key its unencrypted key
 */
public record EtcdTls(@Nullable Path authority, @Nullable Path certificate, @Nullable Path key) {
  public static final EtcdTls DEFAULT = new EtcdTls(null, null, null);

  public EtcdTls {
    if ((certificate == null) != (key == null)) {
      throw new IllegalArgumentException(
          "an etcd client certificate and its key must be given together");
    }
  }

  /**
   * The files are read again for each new connection, so that a renewed certificate needs no
   * restart.
   */
  Supplier<ChannelCredentials> credentials() {
    List<Path> files = Stream.of(authority, certificate, key).filter(Objects::nonNull).toList();
    return new ReloadingFiles<>("TLS files for etcd", files, this::read);
  }

  private ChannelCredentials read() {
    TlsChannelCredentials.Builder tls = TlsChannelCredentials.newBuilder();
    if (authority != null) {
      tls.trustManager(TlsFiles.trust(authority));
    }
    if (certificate != null && key != null) {
      tls.keyManager(TlsFiles.identity(certificate, key));
    }
    return tls.build();
  }
}
